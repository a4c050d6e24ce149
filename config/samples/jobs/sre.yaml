# The agent of nightly-report.yaml and alert-triage.yaml. docs/tasks/jobs.md explains the files. First:
#   kubectl create secret generic openai --from-literal=apiKey=YOUR_KEY
#   kubectl create secret generic sre-tools --from-file=config.yaml=sre-tools.yaml
#   kubectl create secret generic sre-notify --from-literal=url=YOUR_SLACK_WEBHOOK --from-literal=name=sre
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: sre
spec:
  plugins:
  - id: model-openai
    configSecretRef: {name: openai}
  - id: mcp
    configSecretRef: {name: sre-tools}
  - id: notify-webhook
    configSecretRef: {name: sre-notify}
  - id: audit-jsonl
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: sre
spec:
  model: openai/gpt-5
  instructions: You help the people on call for this cluster. Look before you change anything.
  pluginSetRefs:
  - name: sre
  permissions:
    # The tools that only read. Every other call needs approval.
    allow: [cluster__events_list, cluster__pods_list, cluster__pods_get, cluster__pods_log]
