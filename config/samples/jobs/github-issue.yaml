# A run for each new GitHub issue. Anyone may write one, so its agent may call no tool. First:
#   kubectl create secret generic openai --from-literal=apiKey=YOUR_KEY
#   kubectl create secret generic github-hook --from-literal=token="$(openssl rand -hex 32)"
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: issues
spec:
  plugins:
  - id: model-openai
    configSecretRef: {name: openai}
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: issues
spec:
  model: openai/gpt-5
  pluginSetRefs:
  - name: issues
  permissions:
    deny: ["*"]
---
apiVersion: oharness.dev/v1
kind: HarnessTrigger
metadata:
  name: github-issue
spec:
  webhook:
    type: github
    secretRef: {name: github-hook}
    when: headers["x-github-event"] == "issues" && body.action == "opened"
    data: '{"number": body.issue.number, "title": body.issue.title, "text": body.issue.body}'
  historyLimit: 100
  run:
    harnessRef: {name: issues}
    prompt: Sort this new issue, and draft a first reply to its author.
    timeout: 1h
    outputSchema:
      type: object
      required: [number, label, reply]
      properties:
        number: {type: integer}
        label: {type: string, enum: [bug, feature, question, spam]}
        reply: {type: string}
