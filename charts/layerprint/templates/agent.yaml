{{- if .Values.agent.enabled }}
{{- $agent := .Values.agent }}
{{- $name := print (include "layerprint.name" .) "-agent" }}
{{- $isOpenShift := .Capabilities.APIVersions.Has "security.openshift.io/v1" }}
{{- $isCrio := or (eq $agent.runtime "cri-o") (and (eq $agent.runtime "auto") $isOpenShift) }}
{{- $root := trimSuffix "/" (ternary $agent.crioRoot $agent.containerdRoot $isCrio) -}}
apiVersion: v1
kind: ServiceAccount
{{ include "layerprint.rbacMetadata" (dict "root" . "name" "agent" "namespace" .Release.Namespace) }}
automountServiceAccountToken: false

{{- /* The Leases give each replica's address and certificate. */}}
{{- $rules := include "layerprint.rules.liveness" . }}
{{- if $isOpenShift }}
{{- $use := dict "apiGroups" (list "security.openshift.io") "resources" (list "securitycontextconstraints") "resourceNames" (list $name) "verbs" (list "use") }}
{{- $rules = print $rules "\n- " (toJson $use) }}
{{- end }}
{{- include "layerprint.grant" (dict "root" . "name" "agent" "namespace" .Release.Namespace "account" $name "rules" $rules) }}
{{- include "layerprint.grant" (dict "root" . "name" "agent-tokens" "rules" "- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}") }}
---
apiVersion: apps/v1
kind: DaemonSet
{{ include "layerprint.rbacMetadata" (dict "root" . "name" "agent" "namespace" .Release.Namespace) }}
spec:
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  selector:
    matchLabels: {{- include "layerprint.agentSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "layerprint.agentSelector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      # The agent has nothing to finish, and as a container's first process it ignores SIGTERM.
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        {{- if $isOpenShift }}
        # SELinux lets no ordinary container read another's files.
        seLinuxOptions: {type: spc_t}
        {{- end }}
      {{- include "layerprint.placement" (list . $agent) | indent 6 }}
      containers:
        - name: agent
          {{- include "layerprint.image" . | nindent 10 }}
          command: [/usr/bin/layerprint-agent]
          args:
            - --operator={{ include "layerprint.name" . }}
            - {{ printf "--%s-root=%s" (ternary "crio" "containerd" $isCrio) $root | quote }}
            {{- if not $agent.requireLandlock }}
            - --without-landlock
            {{- end }}
          env:
            - {name: RUST_LOG, value: {{ quote .Values.logLevel }}}
            - {name: LAYERPRINT_CACHE_DIR, value: /var/cache/layerprint}
            - name: LAYERPRINT_MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [DAC_READ_SEARCH]}
          resources: {{- toYaml $agent.resources | nindent 12 }}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/layerprint}
            - {name: credentials, mountPath: /var/run/secrets/layerprint, readOnly: true}
            {{- if $isCrio }}
            - {name: layers, mountPath: {{ quote $root }}, readOnly: true}
            {{- else }}
            # The kernel names the layers by their paths on the node.
            - {name: layers, mountPath: "{{ $root }}/io.containerd.snapshotter.v1.overlayfs/snapshots", readOnly: true}
            - name: tasks
              mountPath: /run/containerd/io.containerd.runtime.v2.task/k8s.io
              mountPropagation: HostToContainer
              readOnly: true
            {{- end }}
      volumes:
        - {name: cache, emptyDir: {}}
        - name: credentials
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - serviceAccountToken: {path: operator-token, audience: layerprint-operator}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
        {{- if $isCrio }}
        - {name: layers, hostPath: {path: {{ quote $root }}, type: Directory}}
        {{- else }}
        - {name: layers, hostPath: {path: "{{ $root }}/io.containerd.snapshotter.v1.overlayfs/snapshots", type: Directory}}
        - {name: tasks, hostPath: {path: "{{ $agent.containerdState }}/io.containerd.runtime.v2.task/k8s.io", type: Directory}}
        {{- end }}
{{- if $isOpenShift }}
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
{{ include "layerprint.rbacMetadata" (dict "root" . "name" "agent") }}
allowHostDirVolumePlugin: true
allowHostIPC: false
allowHostNetwork: false
allowHostPID: false
allowHostPorts: false
allowPrivilegeEscalation: false
allowPrivilegedContainer: false
allowedCapabilities: [DAC_READ_SEARCH]
requiredDropCapabilities: [ALL]
readOnlyRootFilesystem: true
runAsUser: {type: MustRunAsNonRoot}
seLinuxContext: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seccompProfiles: [runtime/default]
volumes: [configMap, downwardAPI, emptyDir, hostPath, projected, secret]
{{- end }}
{{- end }}
