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
