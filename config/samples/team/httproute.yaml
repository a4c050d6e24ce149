# Publishes the agent of harness.yaml. The host is that of its access.url, and must reach the agent unchanged, so add
# no URLRewrite filter. Add no policy that buffers replies either, or events no longer arrive as they happen.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: team
spec:
  parentRefs:
  # Your Gateway, and its listener that ends TLS. The listener must allow routes from this namespace.
  - {name: public, namespace: ingress, sectionName: https}
  hostnames: [team.example.com]
  rules:
  - backendRefs:
    - {name: team-harness, port: 8080} # Never 8081, which asks for no credential.
    timeouts:
      request: 0s # No limit: an event stream stays open for as long as someone watches.
