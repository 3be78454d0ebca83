{{- if .Values.registries.openshiftTrustedCa }}
# OpenShift fills in the key ca-bundle.crt, and the Pods wait for that.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "layerprint.name" . }}-trusted-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "layerprint.labels" . | nindent 4 }}
    config.openshift.io/inject-trusted-cabundle: "true"
{{- end }}
