{{- if .Values.clusterResources }}
{{- range $path, $_ := .Files.Glob "files/oharness.dev_*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $crd }}
{{- end }}
{{- range list "edit" "view" "metrics-reader" }}
---
{{ $.Files.Get (printf "files/%s-role.yaml" .) }}
{{- end }}
{{- end }}
