{{- define "layerprint.rules.workloads" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [list, watch]
{{- end }}

{{- define "layerprint.rules.exceptions" }}
- apiGroups: [layerprint.dev]
  resources: [vulnerabilityexceptions]
  verbs: [list, watch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end }}

{{- define "layerprint.rules.reports" }}
{{- include "layerprint.rules.exceptions" . }}
- apiGroups: [layerprint.dev]
  resources: [containersboms, popularityreports, namespacewatches]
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
  verbs: [get, list, watch, create, patch, deletecollection]
{{- end }}

{{- define "layerprint.rules.cluster" }}
# A node's platform says which image of a multi-platform index runs on it.
- apiGroups: [""]
  resources: [nodes{{ if not .Values.targetNamespaces }}, namespaces{{ end }}]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [imagedigestmirrorsets, imagetagmirrorsets]
  verbs: [list, watch]
- apiGroups: [operator.openshift.io]
  resources: [imagecontentsourcepolicies]
  verbs: [list, watch]
{{- with .Values.targetNamespaces }}
# These tell a target that was deleted from one that is forbidden, and find the former targets.
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: {{ toJson . }}
  verbs: [get]
- apiGroups: [layerprint.dev]
  resources: [namespacewatches]
  verbs: [list, delete]
{{- end }}
{{- end }}

{{- define "layerprint.rules.leases" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, create, patch, delete]
{{- end }}

{{- define "layerprint.rules.liveness" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list]
{{- end }}

{{- define "layerprint.rules.except" }}
- apiGroups: [layerprint.dev]
  resources: [vulnerabilityexceptions]
  verbs: [get, list, watch, create, update, patch, delete]
{{- end }}

{{- define "layerprint.rules.view" }}
- apiGroups: [layerprint.dev]
  resources: [containersboms, containersbomchunks, popularityreports, namespacewatches, vulnerabilityexceptions]
  verbs: [get, list, watch]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "layerprint.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}

{{- $reports := include "layerprint.rules.reports" . }}
{{- range .Values.targetNamespaces | default (list "") }}
{{- include "layerprint.grant" (dict "root" $ "name" "reports" "namespace" . "rules" (print (include "layerprint.rules.workloads" $) $reports)) }}
{{- end }}
{{- /* There the operator only lets the reports stop and expire. */}}
{{- range include "layerprint.formerNamespaces" . | fromJsonArray }}
{{- include "layerprint.grant" (dict "root" $ "name" "reports" "namespace" . "rules" $reports) }}
{{- end }}
{{- include "layerprint.grant" (dict "root" . "name" "cluster" "rules" (include "layerprint.rules.cluster" .)) }}
{{- include "layerprint.grant" (dict "root" . "name" "leases" "namespace" .Release.Namespace "rules" (include "layerprint.rules.leases" .)) }}
{{- if .Values.targetNamespaces }}
{{- include "layerprint.grant" (dict "root" . "name" "cluster-exceptions" "namespace" .Release.Namespace "rules" (include "layerprint.rules.exceptions" .)) }}
{{- end }}
{{- if .Values.rbac.publishLeases }}
{{- include "layerprint.grant" (dict "root" . "name" "liveness" "namespace" .Release.Namespace "group" "system:authenticated" "rules" (include "layerprint.rules.liveness" .)) }}
{{- end }}

{{- $aggregate := dict "rbac.authorization.k8s.io/aggregate-to-view" (toString .Values.rbac.aggregateToView) }}
{{- include "layerprint.role" (dict "root" . "name" "view" "labels" $aggregate "rules" (include "layerprint.rules.view" .)) }}
{{- $aggregate = dict "rbac.authorization.k8s.io/aggregate-to-admin" (toString .Values.rbac.aggregateExceptionsToAdmin) }}
{{- include "layerprint.role" (dict "root" . "name" "except" "labels" $aggregate "rules" (include "layerprint.rules.except" .)) }}
