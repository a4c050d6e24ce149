apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: oharness-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [oharness.dev]
  resources: [harnesses, harnesses/status, harnessruns, harnessruns/status, harnesstriggers, harnesstriggers/status,
    runtimepluginsets, runtimepluginsets/status]
  verbs: [get, list, watch]
