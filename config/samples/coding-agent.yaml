# An agent that clones a repository, edits it, runs its tests and pushes. Set your repository's URL, and first:
#   kubectl create secret generic anthropic --from-literal=apiKey=YOUR_KEY
#   kubectl create secret generic git --from-literal=token=YOUR_TOKEN
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: coder
spec:
  plugins:
  - id: model-anthropic
    configSecretRef: {name: anthropic}
---
apiVersion: oharness.dev/v1
kind: Harness
metadata:
  name: coder
spec:
  model: anthropic/claude-haiku-4-5
  instructions: |
    You work on https://github.com/acme/shop.git. Clone it, make each change on a new branch, and run the tests
    before you push.
  pluginSetRefs:
  - name: coder
  permissions:
    allow: [shell, shell_*, files_*]
    ask: ["shell(git push*)"]
  sandbox:
    image: python:3.13
    storage: {size: 10Gi}
    env:
    - {name: GIT_AUTHOR_NAME, value: Coder}
    - {name: GIT_AUTHOR_EMAIL, value: coder@example.com}
    - {name: GIT_COMMITTER_NAME, value: Coder}
    - {name: GIT_COMMITTER_EMAIL, value: coder@example.com}
    git:
    - url: https://github.com/acme/shop.git
      secretRef: {name: git}
      push: true
