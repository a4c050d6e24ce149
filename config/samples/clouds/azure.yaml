# An agent on Azure OpenAI, signed in by workload identity. Give the managed identity the role
# "Cognitive Services OpenAI User", and a federated credential for system:serviceaccount:NAMESPACE:azure-harness.
apiVersion: v1
kind: Secret
metadata:
  name: azure
stringData:
  config.yaml: |
    providers:
      azure:
        platform: azure
        baseURL: https://YOUR_RESOURCE.openai.azure.com/openai/v1/
        api: responses
---
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: azure
spec:
  plugins:
  - id: model-openai
    configSecretRef: {name: azure}
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: azure
spec:
  model: azure/YOUR_DEPLOYMENT
  pluginSetRefs:
  - name: azure
  pod:
    labels:
      azure.workload.identity/use: "true"
    serviceAccountAnnotations:
      azure.workload.identity/client-id: YOUR_CLIENT_ID
