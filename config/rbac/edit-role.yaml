apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: oharness-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [oharness.dev]
  resources: [harnesses, harnessruns, harnesstriggers, runtimepluginsets]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
