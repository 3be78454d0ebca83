{{- with .Values.networkPolicy }}
{{- if .enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "layerprint.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: layerprint
      app.kubernetes.io/instance: {{ $.Release.Name | quote }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: metrics
      from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: {{ prepend .metricsNamespaces $.Release.Namespace | uniq | toJson }}
  {{- with .egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
