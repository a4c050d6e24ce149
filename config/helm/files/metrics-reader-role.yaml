# Bind this to the ServiceAccount of whatever scrapes the operator.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: oharness-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
