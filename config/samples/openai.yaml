# An agent on OpenAI. First:
#   kubectl create secret generic openai --from-literal=apiKey=YOUR_KEY
# For a compatible server, add --from-literal=baseURL=http://ollama.default.svc:11434/v1 and name its model.
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: openai
spec:
  plugins:
  - id: model-openai
    configSecretRef: {name: openai}
  - id: files
  - id: audit-jsonl
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: assistant
spec:
  model: openai/gpt-5
  instructions: Answer briefly.
  pluginSetRefs:
  - name: openai
  permissions:
    allow: [memory]
