# The samples that need no key. Apply the others one by one, after creating the Secret that each names.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- demo.yaml
