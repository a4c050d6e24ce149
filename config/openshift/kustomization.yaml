# The operator, for a platform that assigns the user ids of pods itself, as OpenShift does.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../default
patches:
- target: {kind: Deployment, name: oharness-operator}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --platform-user-ids}
