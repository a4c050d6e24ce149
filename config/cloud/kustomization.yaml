# The gateway, beside the operator. First:
#   kubectl -n oharness-system create secret generic composio --from-literal=apiKey=YOUR_KEY
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: oharness-system
resources:
- cloud.yaml
