apiVersion: v1
kind: ServiceAccount
metadata:
  name: oharness-cloud
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: oharness-cloud
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oharness-cloud
  labels:
    app.kubernetes.io/name: oharness-cloud
spec:
  # Memory sync has one writer. Without --data-dir and the claim, any number of replicas can serve connectors.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: oharness-cloud
  template:
    metadata:
      labels:
        app.kubernetes.io/name: oharness-cloud
    spec:
      serviceAccountName: oharness-cloud
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: gateway
        image: oharness.local/oharness-cloud:dev
        args:
        - --listen=:8090
        - --status-listen=:8091
        - --issuer=cluster
        - --audience=http://oharness-cloud.oharness-system.svc
        # Narrow this to the namespaces whose agents may use your Composio project.
        - --allow-subject=system:serviceaccount:*:*-harness
        - --data-dir=/var/lib/oharness-cloud
        env:
        - name: COMPOSIO_API_KEY
          valueFrom:
            secretKeyRef: {name: composio, key: apiKey}
        - name: COMPOSIO_BASE_URL
          valueFrom:
            secretKeyRef: {name: composio, key: baseURL, optional: true}
        - {name: OHARNESS_CONNECTORS_FREE, value: "1"}
        ports:
        - {name: api, containerPort: 8090}
        - {name: status, containerPort: 8091}
        readinessProbe:
          httpGet: {path: /readyz, port: status}
          periodSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: status}
          periodSeconds: 20
          timeoutSeconds: 5
        resources:
          requests: {cpu: 10m, memory: 32Mi}
          limits: {memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: data, mountPath: /var/lib/oharness-cloud}
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: oharness-cloud}
---
apiVersion: v1
kind: Service
metadata:
  name: oharness-cloud
  labels:
    app.kubernetes.io/name: oharness-cloud
spec:
  selector:
    app.kubernetes.io/name: oharness-cloud
  ports:
  - {name: api, port: 80, targetPort: api}
  - {name: status, port: 8091, targetPort: status}
