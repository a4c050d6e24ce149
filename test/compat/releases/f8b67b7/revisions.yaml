assistant:
  args:
  - serve
  - --revision=1
  - --termination-log=/dev/termination-log
  - --listen=:8080
  - --status-listen=:8081
  - --data-dir=/var/lib/oharness
  - --token-file=/var/run/oharness/api/token
  - --drain-timeout=2m0s
  revision:
    immutable: true
    metadata:
      labels:
        app.kubernetes.io/managed-by: oharness-operator
        app.kubernetes.io/name: oharness
        oharness.dev/harness: assistant
        oharness.dev/revision: "1"
      name: assistant-harness-22c372d9-1
      ownerReferences:
      - apiVersion: oharness.dev/v1
        blockOwnerDeletion: true
        controller: true
        kind: Harness
        name: assistant
        uid: 22c372d9-b530-409e-b8fa-cac1ef917b4f
    stringData:
      config.json: '{"version":1,"model":"openai/gpt-5","instructions":"Answer briefly.","permissions":{"allow":["memory"]}}'
      plugins.json: '{"version":1,"runtimePlugins":[{"id":"model-openai","config":{"apiKey":"not-a-real-key"}},{"id":"files"},{"id":"audit-jsonl"}]}'
      revision.json: '{"version":1,"image":"oharness.local/oharness:dev","defaultImage":true,"drainTimeout":120000000000,"home":[{"key":"config.json","path":"config.json"},{"key":"plugins.json","path":"plugins.json"}],"plugins":[{"id":"model-openai","configured":true},{"id":"files"},{"id":"audit-jsonl"}]}'
    type: oharness.dev/revision
demo:
  args:
  - serve
  - --revision=1
  - --termination-log=/dev/termination-log
  - --listen=:8080
  - --status-listen=:8081
  - --data-dir=/var/lib/oharness
  - --token-file=/var/run/oharness/api/token
  - --drain-timeout=2m0s
  revision:
    immutable: true
    metadata:
      labels:
        app.kubernetes.io/managed-by: oharness-operator
        app.kubernetes.io/name: oharness
        oharness.dev/harness: demo
        oharness.dev/revision: "1"
      name: demo-harness-4f9b4f10-1
      ownerReferences:
      - apiVersion: oharness.dev/v1
        blockOwnerDeletion: true
        controller: true
        kind: Harness
        name: demo
        uid: 4f9b4f10-9ae3-4348-b082-84adeae6b65f
    stringData:
      config.json: '{"version":1,"model":"demo/scripted"}'
      plugins.json: '{"version":1,"runtimePlugins":[{"id":"demo-model"},{"id":"demo-tool"},{"id":"demo-connector"},{"id":"audit-jsonl","config":{"path":"/var/lib/oharness/audit/events.jsonl"}}]}'
      revision.json: '{"version":1,"image":"oharness.local/oharness:dev","defaultImage":true,"drainTimeout":120000000000,"home":[{"key":"config.json","path":"config.json"},{"key":"plugins.json","path":"plugins.json"}],"plugins":[{"id":"demo-model"},{"id":"demo-tool"},{"id":"demo-connector"},{"id":"audit-jsonl","configured":true}]}'
    type: oharness.dev/revision
particular:
  args:
  - serve
  - --revision=1
  - --termination-log=/dev/termination-log
  - --ephemeral
  - --listen=:8080
  - --status-listen=:8081
  - --data-dir=/var/lib/oharness
  - --token-file=/var/run/oharness/api/token
  - --drain-timeout=45s
  revision:
    immutable: true
    metadata:
      labels:
        app.kubernetes.io/managed-by: oharness-operator
        app.kubernetes.io/name: oharness
        oharness.dev/harness: particular
        oharness.dev/revision: "1"
      name: particular-harness-a5f3e25a-1
      ownerReferences:
      - apiVersion: oharness.dev/v1
        blockOwnerDeletion: true
        controller: true
        kind: Harness
        name: particular
        uid: a5f3e25a-b0ee-49af-b23b-0aaa442f5a1b
    stringData:
      cloud.json: '{"version":1,"siteUrl":"https://cloud.example.com","tokenFile":"/var/run/oharness/cloud/token"}'
      config.json: '{"version":1,"model":"openai/gpt-5","permissions":{"mode":"auto","ask":["files_edit"],"deny":["files_write(workspace/locked/*)"]},"audit":false,"limits":{"maxTokensPerTurn":100000}}'
      plugins.json: '{"version":1,"runtimePlugins":[{"id":"model-openai","config":{"apiKey":"not-a-real-key"}},{"id":"files"},{"id":"audit-jsonl"},{"id":"demo-tool","enabled":false},{"id":"mcp","required":false,"configUnavailable":true},{"id":"words","module":"/opt/words"}]}'
      revision.json: '{"version":1,"image":"registry.example.com/oharness:pinned","ephemeral":true,"drainTimeout":45000000000,"pod":{"labels":{"team":"support"},"annotations":{"example.com/note":"kept"},"resources":{"limits":{"memory":"256Mi"}},"env":[{"name":"TZ","value":"UTC"}],"nodeSelector":{"disk":"ssd"},"tolerations":[{"key":"agents","operator":"Exists"}],"imagePullSecrets":[{"name":"pull"}],"securityContext":{"runAsUser":1000}},"cloudAudience":"https://cloud.example.com","home":[{"key":"config.json","path":"config.json"},{"key":"cloud.json","path":"cloud.json"},{"key":"plugins.json","path":"plugins.json"}],"plugins":[{"id":"model-openai","configured":true},{"id":"files"},{"id":"audit-jsonl"},{"id":"demo-tool"},{"id":"mcp"},{"id":"words"}]}'
    type: oharness.dev/revision
support:
  args:
  - serve
  - --revision=1
  - --termination-log=/dev/termination-log
  - --project-dir=/var/run/oharness/project
  - --listen=:8080
  - --status-listen=:8081
  - --data-dir=/var/lib/oharness
  - --token-file=/var/run/oharness/api/token
  - --drain-timeout=2m0s
  revision:
    immutable: true
    metadata:
      labels:
        app.kubernetes.io/managed-by: oharness-operator
        app.kubernetes.io/name: oharness
        oharness.dev/harness: support
        oharness.dev/revision: "1"
      name: support-harness-4d2a379e-1
      ownerReferences:
      - apiVersion: oharness.dev/v1
        blockOwnerDeletion: true
        controller: true
        kind: Harness
        name: support
        uid: 4d2a379e-4790-4332-aa00-4c9f7a3dc4ec
    stringData:
      config.json: '{"version":1,"model":"anthropic/claude-haiku-4-5","permissions":{"allow":["memory","files_*"]},"limits":{"maxSteps":30,"turnTimeout":"10m0s"}}'
      plugins.json: '{"version":1,"runtimePlugins":[{"id":"model-anthropic","config":{"apiKey":"not-a-real-key"}},{"id":"files"},{"id":"audit-jsonl"}]}'
      project.0: |
        {"permissions": {"ask": ["files_write(workspace/outbox/*)"]}}
      project.1: |
        ---
        name: triage
        description: Sort an incoming ticket by urgency.
        ---
        An outage or a data loss is urgent. Everything else waits for working hours.
      project.2: |
        You help the support team. Keep drafts in the workspace.
      revision.json: '{"version":1,"image":"oharness.local/oharness:dev","defaultImage":true,"drainTimeout":120000000000,"home":[{"key":"config.json","path":"config.json"},{"key":"plugins.json","path":"plugins.json"}],"project":[{"key":"project.0","path":".oharness/config.json"},{"key":"project.1","path":".oharness/skills/triage/SKILL.md"},{"key":"project.2","path":"AGENTS.md"}],"plugins":[{"id":"model-anthropic","configured":true},{"id":"files"},{"id":"audit-jsonl"}]}'
    type: oharness.dev/revision
