apiVersion: v1
kind: Namespace
metadata:
  name: oharness-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oharness-operator
  namespace: oharness-system
  labels:
    app.kubernetes.io/name: oharness-operator
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: oharness-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: oharness-operator
    spec:
      serviceAccountName: oharness-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: oharness.local/oharness-operator:dev
        args:
        - --harness-image=oharness.local/oharness:dev
        - --leader-elect
        - --probe-listen=:8081
        - --metrics-listen=:8443
        - --hooks-listen=:9292
        env:
        - {name: GOMEMLIMIT, value: 400MiB}
        ports:
        - {name: probes, containerPort: 8081}
        - {name: metrics, containerPort: 8443}
        - {name: hooks, containerPort: 9292}
        readinessProbe:
          httpGet: {path: /readyz, port: probes}
          periodSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: probes}
          initialDelaySeconds: 15
          periodSeconds: 20
          timeoutSeconds: 5
        resources:
          requests: {cpu: 20m, memory: 128Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: oharness-operator-metrics
  namespace: oharness-system
  labels:
    app.kubernetes.io/name: oharness-operator
spec:
  selector:
    app.kubernetes.io/name: oharness-operator
  ports:
  - {name: metrics, port: 8443, targetPort: metrics}
---
apiVersion: v1
kind: Service
metadata:
  name: oharness-operator-hooks
  namespace: oharness-system
  labels:
    app.kubernetes.io/name: oharness-operator
spec:
  selector:
    app.kubernetes.io/name: oharness-operator
  ports:
  - {name: hooks, port: 9292, targetPort: hooks}
