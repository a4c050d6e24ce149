{{- define "oharness.image" -}}
{{ .root.Values.image.registry }}/{{ .name }}:{{ .root.Values.image.tag }}
{{- end }}

{{- define "oharness.selector" -}}
app.kubernetes.io/name: {{ .name }}
app.kubernetes.io/instance: {{ .root.Release.Name }}
{{- end }}

{{/* What the operator's pod and the gateway's have in common, up to the name of the one container. */}}
{{- define "oharness.pod" -}}
serviceAccountName: {{ .account }}
imagePullSecrets: {{ toJson .root.Values.imagePullSecrets }}
nodeSelector: {{ toJson .root.Values.nodeSelector }}
tolerations: {{ toJson .root.Values.tolerations }}
containers:
- image: {{ include "oharness.image" . | quote }}
  resources: {{ toJson .resources }}
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  readinessProbe:
    httpGet: {path: /readyz, port: status}
    periodSeconds: 2
  livenessProbe:
    httpGet: {path: /healthz, port: status}
    initialDelaySeconds: 15
    periodSeconds: 20
    timeoutSeconds: 5
{{- end }}

{{/* A role with the rules of a generated file, bound to the operator. Without a namespace it is a ClusterRole. */}}
{{- define "oharness.role" }}
{{- $kind := ternary "Role" "ClusterRole" (not (empty .namespace)) }}
{{- $name := printf "%s-%s-%s" .root.Release.Namespace .root.Release.Name .name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules: {{ toJson (.root.Files.Get .file | fromYaml).rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ .root.Release.Name }}-operator, namespace: {{ quote .root.Release.Namespace }}}
{{- end }}
