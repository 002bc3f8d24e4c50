{{- /* A template, because Helm never upgrades what is in a chart's crds/ folder. */}}
{{- if .Values.crds.enabled }}
{{- $crd := .Files.Get "files/teardown.cluster.x-k8s.io_clusterteardowns.yaml" | fromYaml }}
{{- $metadata := dict "labels" (include "capa-teardown.labels" . | fromYaml) }}
{{- if .Values.crds.keep }}
{{- $_ := set $metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
{{ merge $crd (dict "metadata" $metadata) | toYaml }}
{{- end }}
