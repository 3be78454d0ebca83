{{- define "layerprint.rules.secrets" }}
- apiGroups: [""]
  resources: [secrets]
  {{- with . }}
  resourceNames: {{ toJson . }}
  {{- end }}
  verbs: [get]
{{- end }}

{{- $tenants := dict "root" . "name" "tenant-secrets" "rules" (include "layerprint.rules.secrets" list) }}
{{- $scope := .Values.registries.tenantSecrets }}
{{- if and (eq $scope "targets") .Values.targetNamespaces }}
{{- range .Values.targetNamespaces }}
{{- include "layerprint.grant" (merge (dict "namespace" .) $tenants) }}
{{- end }}
{{- else if and (eq $scope "targets") (include "layerprint.selector" .) }}
{{- include "layerprint.role" $tenants }}
{{- range include "layerprint.selectedNamespaces" . | fromJsonArray }}
{{- include "layerprint.binding" (merge (dict "namespace" . "clusterRole" true) $tenants) }}
{{- end }}
{{- else if ne $scope "none" }}
{{- include "layerprint.grant" $tenants }}
{{- end }}

{{- $namesByNamespace := dict }}
{{- range include "layerprint.pullSecrets" . | fromJsonArray }}
{{- $_ := set $namesByNamespace (dir .) (append (get $namesByNamespace (dir .) | default list) (base .)) }}
{{- end }}
{{- range $namespace, $names := $namesByNamespace }}
{{- include "layerprint.grant" (dict "root" $ "name" "pull-secrets" "namespace" $namespace "rules" (include "layerprint.rules.secrets" $names)) }}
{{- end }}
