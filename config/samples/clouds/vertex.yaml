# An agent on Vertex AI, signed in by GKE's workload identity. Give the Google service account roles/aiplatform.user,
# and on it give roles/iam.workloadIdentityUser to serviceAccount:YOUR_PROJECT.svc.id.goog[NAMESPACE/vertex-harness].
apiVersion: v1
kind: Secret
metadata:
  name: vertex
stringData:
  config.yaml: |
    providers:
      vertex:
        platform: vertex
        region: global
        project: your-project
---
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: vertex
spec:
  plugins:
  - id: model-anthropic
    configSecretRef: {name: vertex}
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: vertex
spec:
  model: vertex/claude-haiku-4-5@20251001
  pluginSetRefs:
  - name: vertex
  pod:
    serviceAccountAnnotations:
      iam.gke.io/gcp-service-account: YOUR_ACCOUNT@YOUR_PROJECT.iam.gserviceaccount.com
