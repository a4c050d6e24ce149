{{- $name := printf "%s-operator" .Release.Name }}
{{- $self := dict "root" . "name" "oharness-operator" "account" $name "resources" .Values.resources }}
{{- /* An upgrade with --reuse-values from a chart without this value leaves it unset. */}}
{{- $hooks := dig "hooks" "enabled" true .Values.AsMap }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
{{- include "oharness.role" (dict "root" . "name" "leader-election" "file" "files/leader-election-role.yaml" "namespace" .Release.Namespace) }}
{{- range uniq .Values.watchNamespaces }}
{{- include "oharness.role" (dict "root" $ "name" "operator" "file" "files/role.yaml" "namespace" .) }}
{{- else }}
{{- include "oharness.role" (dict "root" . "name" "operator" "file" "files/role.yaml") }}
{{- include "oharness.role" (dict "root" . "name" "metrics-auth" "file" "files/metrics-auth-role.yaml") }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "oharness.selector" $self | nindent 4 }}
spec:
  selector: {{- include "oharness.selector" $self | nindent 4 }}
  ports:
  - {name: metrics, port: 8443}
{{- end }}
{{- if $hooks }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-hooks
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "oharness.selector" $self | nindent 4 }}
spec:
  selector: {{- include "oharness.selector" $self | nindent 4 }}
  ports:
  - {name: hooks, port: 9292}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "oharness.selector" $self | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "oharness.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "oharness.selector" $self | nindent 8 }}
    spec:
      {{- include "oharness.pod" $self | nindent 6 }}
        name: operator
        args:
        - --harness-image={{ include "oharness.image" (dict "root" . "name" "oharness") }}
        - --max-concurrent-rollouts={{ .Values.maxConcurrentRollouts }}
        - --leader-elect
        - --probe-listen=:8081
        {{- if .Values.platformUserIDs }}
        - --platform-user-ids
        {{- end }}
        {{- if $hooks }}
        - --hooks-listen=:9292
        {{- end }}
        {{- with .Values.watchNamespaces }}
        - --watch-namespaces={{ join "," . }}
        {{- else }}
        - --metrics-listen=:8443
        {{- end }}
        ports:
        - {name: status, containerPort: 8081}
        {{- if $hooks }}
        - {name: hooks, containerPort: 9292}
        {{- end }}
