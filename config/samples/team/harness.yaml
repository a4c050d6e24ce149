# One agent for a team, with sign-on, named keys and approvers. Register the client "team" at your issuer, with the
# redirect URI https://team.example.com/web/callback. Then:
#   kubectl create secret generic openai --from-literal=apiKey=YOUR_KEY
#   kubectl create secret generic team-sso --from-literal=secret=YOUR_CLIENT_SECRET
#   kubectl create secret generic team-keys --from-literal=ci="$(openssl rand -hex 32)"
# Publish it with either ingress.yaml or httproute.yaml.
apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata:
  name: team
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
  name: team
spec:
  model: openai/gpt-5
  pluginSetRefs:
  - name: team
  permissions:
    allow: [memory]
  access:
    url: https://team.example.com
    oidc:
      issuer: https://sso.example.com
      clientID: team
      clientSecretRef: {name: team-sso, key: secret}
    keysSecretRef: {name: team-keys}
    users: ["group:staff", "key:ci"]
    approvers: ["group:sre"]
    admins: ["user:*@ops.example.com"]
  networkPolicy:
    ingressFrom:
    # The namespace in which the proxy pods of your ingress controller or Gateway run.
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress}
