apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- oharness.dev_harnesses.yaml
- oharness.dev_harnessruns.yaml
- oharness.dev_harnesstriggers.yaml
- oharness.dev_runtimepluginsets.yaml
