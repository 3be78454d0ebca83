{{- if .Values.learning.enabled }}
{{- $name := printf "%s-learn" (include "layerprint.name" .) }}
{{- $sources := dict }}
{{- with .Values.learning.pushSecret }}
{{- $_ := set $sources "docker" (dict "secret" (dict "secretName" . "items" (list (dict "key" ".dockerconfigjson" "path" "config.json")))) }}
{{- end }}
{{- $storage := include "layerprint.storage" (list . dict $sources) | fromYaml -}}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "layerprint.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.learning.schedule }}
  # Two runs would each push a model without the other's releases.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 7200
      template:
        metadata:
          labels:
            {{- include "layerprint.labels" . | nindent 12 }}
            app.kubernetes.io/component: learning
        spec:
          serviceAccountName: {{ $name }}
          restartPolicy: Never
          {{- include "layerprint.pod" . | nindent 10 }}
          containers:
            - name: learn
              {{- include "layerprint.container" . | nindent 14 }}
              args:
                - learn
                - pypi
                - --from-cluster
                {{- range .Values.targetNamespaces }}
                - --namespace={{ . }}
                {{- end }}
                - --model={{ .Values.model.reference }}
                {{- include "layerprint.registryArgs" . | trim | nindent 16 }}
              env:
                - name: PIP_INDEX_URL
                  {{- with .Values.learning.indexUrlSecret }}
                  valueFrom:
                    secretKeyRef: {name: {{ quote . }}, key: url}
                  {{- else }}
                  value: {{ quote .Values.learning.indexUrl }}
                  {{- end }}
                - name: DOCKER_CONFIG
                  value: /etc/layerprint/docker
                {{- include "layerprint.env" . | nindent 16 }}
              resources: {{- toYaml .Values.learning.resources | nindent 16 }}
              volumeMounts: {{- toYaml $storage.mounts | nindent 16 }}
          volumes: {{- toYaml $storage.volumes | nindent 12 }}
---
# An account of its own, which reads reports and no Secret.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "layerprint.labels" . | nindent 4 }}
{{- range .Values.targetNamespaces | default (list "") }}
{{- include "layerprint.binding" (dict "root" $ "name" "view" "namespace" . "clusterRole" true "account" $name) }}
{{- end }}
{{- end }}
