# The Secrets that the samples leave to their user, and a Harness with the fields that they leave out.
apiVersion: v1
kind: Secret
metadata: {name: openai}
stringData: {apiKey: not-a-real-key}
---
apiVersion: v1
kind: Secret
metadata: {name: anthropic}
stringData: {apiKey: not-a-real-key}
---
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata: {name: optional}
spec:
  plugins:
  - {id: demo-tool, enabled: false}
  - {id: mcp, required: false, configSecretRef: {name: absent}}
  - {id: words, module: /opt/words}
---
apiVersion: oharness.dev/v1
kind: Harness
metadata: {name: particular}
spec:
  model: openai/gpt-5
  pluginSetRefs: [{name: openai}, {name: optional}]
  permissions: {mode: auto, ask: [files_edit], deny: ["files_write(workspace/locked/*)"]}
  audit: false
  cloud: {siteURL: "https://cloud.example.com"}
  limits: {maxTokensPerTurn: 100000}
  ephemeral: true
  drainTimeout: 45s
  image: registry.example.com/oharness:pinned
  pod:
    labels: {team: support}
    annotations: {example.com/note: kept}
    env: [{name: TZ, value: UTC}]
    resources: {limits: {memory: 256Mi}}
    nodeSelector: {disk: ssd}
    tolerations: [{key: agents, operator: Exists}]
    imagePullSecrets: [{name: pull}]
    securityContext: {runAsUser: 1000}
