apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- role.yaml
- leader-election-role.yaml
- metrics-auth-role.yaml
- metrics-reader-role.yaml
- edit-role.yaml
- view-role.yaml
- bindings.yaml
