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
---
# An agent on Anthropic, with a project that adds instructions, a skill and a rule. First:
#   kubectl create secret generic anthropic --from-literal=apiKey=YOUR_KEY
apiVersion: v1
kind: ConfigMap
metadata:
  name: support-project
data:
  instructions: |
    You help the support team. Keep drafts in the workspace.
  rules: |
    {"permissions": {"ask": ["files_write(workspace/outbox/*)"]}}
  triage: |
    ---
    name: triage
    description: Sort an incoming ticket by urgency.
    ---
    An outage or a data loss is urgent. Everything else waits for working hours.
---
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: anthropic
spec:
  plugins:
  - id: model-anthropic
    configSecretRef: {name: anthropic}
  - id: files
  - id: audit-jsonl
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: support
spec:
  model: anthropic/claude-haiku-4-5
  pluginSetRefs:
  - name: anthropic
  permissions:
    allow: [memory, files_*]
  limits: {maxSteps: 30, turnTimeout: 10m}
  storage: {size: 2Gi}
  project:
    configMapRef: {name: support-project}
    items:
    - {key: instructions, path: AGENTS.md}
    - {key: rules, path: .oharness/config.json}
    - {key: triage, path: .oharness/skills/triage/SKILL.md}
---
# An agent with a scripted model. It needs no key and no network.
apiVersion: v1
kind: Secret
metadata:
  name: demo-audit
stringData:
  config.yaml: |
    path: /var/lib/oharness/audit/events.jsonl
---
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: demo
spec:
  plugins:
  - id: demo-model
  - id: demo-tool
  - id: demo-connector
  - id: audit-jsonl
    configSecretRef: {name: demo-audit}
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: demo
spec:
  model: demo/scripted
  pluginSetRefs:
  - name: demo
---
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
