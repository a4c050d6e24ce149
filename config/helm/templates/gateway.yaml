{{- with .Values.gateway }}
{{- if .enabled }}
{{- if not .allowSubjects }}{{ fail "gateway.allowSubjects is required: any pod can ask for a token" }}{{ end }}
{{- if and .memory.enabled (gt (int .replicas) 1) }}{{ fail "memory sync has one writer: set gateway.replicas to 1, or gateway.memory.enabled to false" }}{{ end }}
{{- $name := printf "%s-cloud" $.Release.Name }}
{{- $self := dict "root" $ "name" "oharness-cloud" "account" $name "resources" .resources }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "oharness.selector" $self | nindent 4 }}
spec:
  selector: {{- include "oharness.selector" $self | nindent 4 }}
  ports:
  - {name: api, port: 80, targetPort: api}
  - {name: status, port: 8091, targetPort: status}
{{- if .memory.enabled }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: {{ .memory.size }}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "oharness.selector" $self | nindent 4 }}
spec:
  replicas: {{ .replicas }}
  strategy: {type: {{ ternary "Recreate" "RollingUpdate" .memory.enabled }}}
  selector:
    matchLabels: {{- include "oharness.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "oharness.selector" $self | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: 90
      {{- include "oharness.pod" $self | nindent 6 }}
        name: gateway
        args:
        - --listen=:8090
        - --status-listen=:8091
        - --issuer=cluster
        - --audience=http://{{ $name }}.{{ $.Release.Namespace }}.svc
        - {{ printf "--realm=%s" .realm | quote }}
        {{- range .allowSubjects }}
        - {{ printf "--allow-subject=%s" . | quote }}
        {{- end }}
        {{- if .memory.enabled }}
        - --data-dir=/var/lib/oharness-cloud
        {{- end }}
        env:
        - name: COMPOSIO_API_KEY
          valueFrom:
            secretKeyRef: {name: {{ quote .composioSecret }}, key: apiKey}
        - name: COMPOSIO_BASE_URL
          valueFrom:
            secretKeyRef: {name: {{ quote .composioSecret }}, key: baseURL, optional: true}
        - {name: OHARNESS_CONNECTORS_FREE, value: "1"}
        ports:
        - {name: api, containerPort: 8090}
        - {name: status, containerPort: 8091}
      {{- if .memory.enabled }}
        volumeMounts:
        - {name: data, mountPath: /var/lib/oharness-cloud}
      securityContext:
        {{- if not $.Values.platformUserIDs }}
        fsGroup: 65532
        {{- end }}
        fsGroupChangePolicy: OnRootMismatch
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: {{ $name }}}
      {{- end }}
{{- end }}
{{- end }}
