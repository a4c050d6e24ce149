# The gateway of ../../cloud, for a platform that assigns the user ids of pods itself, as OpenShift does.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../cloud
patches:
- target: {kind: Deployment, name: oharness-cloud}
  patch: |
    - {op: remove, path: /spec/template/spec/securityContext/fsGroup}
