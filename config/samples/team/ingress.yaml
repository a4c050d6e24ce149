# Publishes the agent of harness.yaml. The host is that of its access.url, and must reach the agent unchanged.
# The Secret team-tls holds the certificate.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: team
  annotations:
    # These are ingress-nginx's. Give another controller the same: replies unbuffered, so that events arrive as they
    # happen, and a timeout above limits.turnTimeout, for clients that wait for a whole turn.
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
spec:
  ingressClassName: nginx
  tls:
  - hosts: [team.example.com]
    secretName: team-tls
  rules:
  - host: team.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: team-harness
            port: {number: 8080} # Never 8081, which asks for no credential.
