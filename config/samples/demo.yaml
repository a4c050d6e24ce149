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
