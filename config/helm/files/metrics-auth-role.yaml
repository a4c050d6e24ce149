# Lets the operator ask the API server who is scraping it, and whether they may.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: oharness-metrics-auth
rules:
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
