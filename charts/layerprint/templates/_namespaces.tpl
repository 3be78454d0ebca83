{{/* targetNamespaceSelector's requirements, as a JSON list of match expressions. */}}
{{- define "layerprint.requirements" -}}
{{- $requirements := .Values.targetNamespaceSelector.matchExpressions | default list -}}
{{- range $key, $value := .Values.targetNamespaceSelector.matchLabels -}}
{{- $requirements = append $requirements (dict "key" $key "operator" "In" "values" (list (toString $value))) -}}
{{- end -}}
{{- toJson $requirements -}}
{{- end }}

{{/* targetNamespaceSelector as kubectl's --selector would take it. */}}
{{- define "layerprint.selector" -}}
{{- $terms := list -}}
{{- range include "layerprint.requirements" . | fromJsonArray -}}
{{- if .values -}}
{{- $terms = append $terms (printf "%s %s (%s)" .key (lower .operator) (join "," .values)) -}}
{{- else -}}
{{- $terms = append $terms (print (ternary "" "!" (eq .operator "Exists")) .key) -}}
{{- end -}}
{{- end -}}
{{- join "," $terms -}}
{{- end }}

{{/* The namespaces that targetNamespaceSelector matches now, as a JSON list. */}}
{{- define "layerprint.selectedNamespaces" -}}
{{- $requirements := include "layerprint.requirements" . | fromJsonArray -}}
{{- $selected := list -}}
{{- range (lookup "v1" "Namespace" "" "").items -}}
{{- $labels := .metadata.labels -}}
{{- $matches := not .metadata.deletionTimestamp -}}
{{- range $requirements -}}
{{- $present := and (hasKey $labels .key) (or (not .values) (has (get $labels .key) .values)) -}}
{{- $matches = and $matches (eq $present (has .operator (list "In" "Exists"))) -}}
{{- end -}}
{{- if $matches }}{{ $selected = append $selected .metadata.name }}{{ end -}}
{{- end -}}
{{- toJson $selected -}}
{{- end }}

{{/* The namespaces that this release has watched and no longer lists, as a JSON list. */}}
{{- define "layerprint.formerNamespaces" -}}
{{- $former := list -}}
{{- if and .Values.targetNamespaces (.Capabilities.APIVersions.Has "layerprint.dev/v1alpha1/NamespaceWatch") -}}
{{- range (lookup "layerprint.dev/v1alpha1" "NamespaceWatch" "" "").items -}}
{{- $isOwn := and (eq .spec.operator.namespace $.Release.Namespace) (eq .spec.operator.name (include "layerprint.name" $)) -}}
{{- if and $isOwn (not (has .metadata.namespace $.Values.targetNamespaces)) -}}
{{- $former = append $former .metadata.namespace -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- uniq $former | toJson -}}
{{- end }}
