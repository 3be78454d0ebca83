# Turns on every option that can be on together.
image: {repository: registry.example/team/layerprint, tag: 7, pullSecrets: [pull]}
targetNamespaceSelector:
  matchLabels: {scan: true}
  matchExpressions:
    - {key: tier, operator: NotIn, values: [test, dev]}
    - {key: exempt, operator: DoesNotExist}
excludeNamespaces: ["openshift-*", kube-system]
replicas: 2
registries:
  pullSecrets: [shared, other, kube-public/pull-secret]
  plainHttp: ["registry.example:5000"]
  allowed: ["localhost:5000"]
  mirrors:
    docker.io: [a.example/hub, b.example/hub]
  timeout: 20
  caBundle: {configMap: authorities}
  caBundles: [{configMap: more, key: service-ca.crt}]
  openshiftTrustedCa: true
  credentialProviders:
    providers:
      - name: cloud
        apiVersion: credentialprovider.kubelet.k8s.io/v1
        matchImages: ["*.cloud.example"]
        defaultCacheDuration: 1h
    volume: {persistentVolumeClaim: {claimName: providers}}
proxy: {http: "http://proxy.example:3128", https: "http://proxy.example:3128", noProxy: [.example]}
cache: {sizeMiB: 2000000, volume: {persistentVolumeClaim: {claimName: cache}}}
model: {reference: "registry.example/models/site:latest"}
learning: {enabled: true, indexUrlSecret: index, pushSecret: push}
popularity: {estimator: {configMap: estimator}, hubCounts: true}
advisories: {volume: {persistentVolumeClaim: {claimName: osv}}, vexVolume: {configMap: {name: vex}}}
notifications: {webhook: "https://chat.example/hook", severity: critical}
metrics: {overdueAfter: {low: 365d}}
dependencyTrack: {url: "https://track.example", apiKeySecret: {name: track}}
networkPolicy:
  egress: [{ports: [{port: 443}]}]
serviceAccount: {annotations: {cloud.example/role: scanner}}
hostUsers: false
podAnnotations: {team: security}
podLabels: {team: security}
priorityClassName: low
tolerations: [{operator: Exists}]
extraEnv: [{name: TZ, value: UTC}]
extraVolumes: [{name: more, emptyDir: {}}]
extraVolumeMounts: [{name: more, mountPath: /more}]
