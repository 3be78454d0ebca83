{{- define "layerprint.rules.reports" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [layerprint.dev]
  resources: [containersboms, popularityreports]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [layerprint.dev]
  resources: [containersboms/status, popularityreports/status]
  verbs: [update, patch]
# OpenShift lets only those who may update an object's finalizers make it an owner.
- apiGroups: [layerprint.dev]
  resources: [containersboms/finalizers]
  verbs: [update]
- apiGroups: [layerprint.dev]
  resources: [containersbomchunks]
  verbs: [get, create, deletecollection]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end }}

{{- define "layerprint.rules.cluster" }}
# A node's platform says which image of a multi-platform index runs on it.
- apiGroups: [""]
  resources: [nodes{{ if include "layerprint.selector" . }}, namespaces{{ end }}]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [imagedigestmirrorsets]
  verbs: [list, watch]
{{- end }}

{{- define "layerprint.rules.leases" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, create, patch, delete]
{{- end }}

{{- define "layerprint.rules.view" }}
- apiGroups: [layerprint.dev]
  resources: [containersboms, containersbomchunks, popularityreports, namespacewatches]
  verbs: [get, list, watch]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "layerprint.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}

{{- range .Values.targetNamespaces | default (list "") }}
{{- include "layerprint.grant" (dict "root" $ "name" "reports" "namespace" . "rules" (include "layerprint.rules.reports" $)) }}
{{- end }}
{{- include "layerprint.grant" (dict "root" . "name" "cluster" "rules" (include "layerprint.rules.cluster" .)) }}
{{- include "layerprint.grant" (dict "root" . "name" "leases" "namespace" .Release.Namespace "rules" (include "layerprint.rules.leases" .)) }}

{{- $aggregate := dict "rbac.authorization.k8s.io/aggregate-to-view" (toString .Values.rbac.aggregateToView) }}
{{- include "layerprint.role" (dict "root" . "name" "view" "labels" $aggregate "rules" (include "layerprint.rules.view" .)) }}
