---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: oharness-operator
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - pods
  - secrets
  - serviceaccounts
  - services
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - pods/log
  verbs:
  - get
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - oharness.dev
  resources:
  - harnesses
  - harnesstriggers
  - runtimepluginsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - oharness.dev
  resources:
  - harnesses/finalizers
  - harnesses/status
  - harnesstriggers/status
  - runtimepluginsets/status
  verbs:
  - update
- apiGroups:
  - oharness.dev
  resources:
  - harnessruns
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - oharness.dev
  resources:
  - harnessruns/status
  verbs:
  - patch
  - update
