{{- with .Values.metrics.serviceMonitor }}
{{- if include "layerprint.monitoringEnabled" (list $ .enabled "ServiceMonitor") }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "layerprint.metadata" $ | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "layerprint.operatorSelector" $ | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}

{{- with .Values.metrics.alerts }}
{{- if include "layerprint.monitoringEnabled" (list $ .enabled "PrometheusRule") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "layerprint.metadata" $ | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- $.Files.Get "alerts/rules.yaml" | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.metrics.dashboards }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "layerprint.name" $ }}-dashboards
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "layerprint.labels" $ | nindent 4 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
data: {{- ($.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
{{- end }}
