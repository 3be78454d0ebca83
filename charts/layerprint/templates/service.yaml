apiVersion: v1
kind: Service
metadata:
  {{- include "layerprint.metadata" . | nindent 2 }}
    app.kubernetes.io/component: operator
spec:
  selector: {{- include "layerprint.operatorSelector" . | nindent 4 }}
  # A replica that is not ready has metrics that say why.
  publishNotReadyAddresses: true
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
