{{/* What the operator's Pods and the learning job's have in common. */}}

{{- define "layerprint.pod" -}}
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
enableServiceLinks: false
{{- if not .Values.hostUsers }}
hostUsers: false
{{- end }}
{{- include "layerprint.placement" (list . .Values) }}
{{- end }}

{{/* Takes (list ROOT VALUES), and gives a Pod's pull secrets and the scheduling fields in VALUES. */}}
{{- define "layerprint.placement" -}}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
{{- with get (last $) $field }}
{{ toYaml (dict $field .) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "layerprint.image" -}}
{{- with .Values.image -}}
image: "{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "layerprint.container" -}}
{{ include "layerprint.image" . }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
{{- end }}

{{/* Every bundle of certificate authorities, as a JSON list of the sources of a projected volume. */}}
{{- define "layerprint.caBundles" -}}
{{- $bundles := prepend .Values.registries.caBundles .Values.registries.caBundle -}}
{{- if .Values.registries.openshiftTrustedCa -}}
{{- $bundles = append $bundles (dict "configMap" (print (include "layerprint.name" .) "-trusted-ca")) -}}
{{- end -}}
{{- $sources := list -}}
{{- range $bundles -}}
{{- if .configMap -}}
{{- $item := dict "key" (.key | default "ca-bundle.crt") "path" (printf "%d.crt" (len $sources)) -}}
{{- $sources = append $sources (dict "configMap" (dict "name" .configMap "items" (list $item))) -}}
{{- end -}}
{{- end -}}
{{- toJson $sources -}}
{{- end }}

{{- define "layerprint.registryArgs" -}}
{{- with .Values.registries }}
{{- range .plainHttp }}
- {{ printf "--plain-http=%s" . | quote }}
{{- end }}
{{- range $source, $mirrors := .mirrors }}
- {{ printf "--mirror=%s=%s" $source (join "," $mirrors) | quote }}
{{- end }}
{{- with .timeout }}
- --registry-timeout={{ int . }}
{{- end }}
{{- end }}
{{- range $position, $_ := include "layerprint.caBundles" . | fromJsonArray }}
- --ca-bundle=/etc/layerprint/ca/{{ $position }}.crt
{{- end }}
{{- end }}

{{- define "layerprint.env" -}}
- name: RUST_LOG
  value: {{ quote .Values.logLevel }}
- name: LAYERPRINT_CACHE_DIR
  value: /var/cache/layerprint
{{- with .Values.proxy }}
{{- with .http }}
- name: HTTP_PROXY
  value: {{ quote . }}
{{- end }}
{{- with .https }}
- name: HTTPS_PROXY
  value: {{ quote . }}
{{- end }}
{{- if or .http .https }}
- name: NO_PROXY
  value: {{ concat (list "$(KUBERNETES_SERVICE_HOST)" ".svc" ".cluster.local") .noProxy | join "," | quote }}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/*
Takes (list ROOT CACHE SOURCES) and gives `volumes` and `mounts` as YAML. SOURCES maps names to
volume sources, and each that is not empty is mounted read-only at /etc/layerprint/NAME.
*/}}
{{- define "layerprint.storage" -}}
{{- $values := (first .).Values -}}
{{- $sources := last . -}}
{{- with include "layerprint.caBundles" (first .) | fromJsonArray }}
{{- $_ := set $sources "ca" (dict "projected" (dict "sources" .)) }}
{{- end -}}
volumes:
  - {name: tmp, emptyDir: {}}
  - {{ merge (dict "name" "cache") (index . 1 | default (dict "emptyDir" dict)) | toJson }}
  {{- range $name, $source := $sources }}
  {{- if $source }}
  - {{ merge (dict "name" $name) $source | toJson }}
  {{- end }}
  {{- end }}
  {{- range $values.extraVolumes }}
  - {{ toJson . }}
  {{- end }}
mounts:
  - {name: tmp, mountPath: /tmp}
  - {name: cache, mountPath: /var/cache/layerprint}
  {{- range $name, $source := $sources }}
  {{- if $source }}
  - {name: {{ $name }}, mountPath: /etc/layerprint/{{ $name }}, readOnly: true}
  {{- end }}
  {{- end }}
  {{- range $values.extraVolumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{/* The operator's resources. Rootless nodes account for no disk, so a request would never fit. */}}
{{- define "layerprint.resources" -}}
{{- $resources := deepCopy .Values.resources -}}
{{- if and .Values.cache.diskRequest (not .Values.cache.volume) -}}
{{- $nodes := (lookup "v1" "Node" "" "").items -}}
{{- $canFit := empty $nodes -}}
{{- range $nodes }}{{ $canFit = or $canFit (dig "status" "allocatable" "ephemeral-storage" "" .) }}{{ end -}}
{{- if $canFit -}}
{{- $resources = merge $resources (dict "requests" (dict "ephemeral-storage" .Values.cache.diskRequest)) -}}
{{- end -}}
{{- end -}}
{{- toYaml $resources -}}
{{- end }}
