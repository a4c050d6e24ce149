apiVersion: v1
kind: ServiceAccount
metadata:
  name: oharness-operator
  namespace: oharness-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: oharness-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: oharness-operator}
subjects:
- {kind: ServiceAccount, name: oharness-operator, namespace: oharness-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: oharness-metrics-auth
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: oharness-metrics-auth}
subjects:
- {kind: ServiceAccount, name: oharness-operator, namespace: oharness-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: oharness-leader-election
  namespace: oharness-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: oharness-leader-election}
subjects:
- {kind: ServiceAccount, name: oharness-operator, namespace: oharness-system}
