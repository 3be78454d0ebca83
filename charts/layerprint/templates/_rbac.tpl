{{/* Takes a dict of root, name and rules. With a namespace it is a Role, else a ClusterRole. */}}
{{- define "layerprint.role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}Role{{ else }}ClusterRole{{ end }}
{{ include "layerprint.rbacMetadata" . }}
rules: {{- .rules | trim | nindent 2 }}
{{- end }}

{{/*
Takes a dict of root and name, and binds the role of that name to the operator's account. Optional:
namespace; clusterRole, to bind a ClusterRole within it; account or group, for another subject.
*/}}
{{- define "layerprint.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
{{ include "layerprint.rbacMetadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ if and .namespace (not .clusterRole) }}Role{{ else }}ClusterRole{{ end }}
  name: {{ include "layerprint.name" .root }}-{{ .name }}
subjects:
  {{- if .group }}
  - {kind: Group, apiGroup: rbac.authorization.k8s.io, name: {{ quote .group }}}
  {{- else }}
  - kind: ServiceAccount
    name: {{ .account | default (include "layerprint.name" .root) }}
    namespace: {{ .root.Release.Namespace | quote }}
  {{- end }}
{{- end }}

{{- define "layerprint.grant" }}
{{- include "layerprint.role" . }}
{{- include "layerprint.binding" . }}
{{- end }}

{{- define "layerprint.rbacMetadata" -}}
metadata:
  name: {{ include "layerprint.name" .root }}-{{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "layerprint.labels" .root | nindent 4 }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
