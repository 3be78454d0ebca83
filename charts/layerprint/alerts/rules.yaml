groups:
  - name: layerprint.inventory
    rules:
      - alert: LayerprintCriticalVulnerability
        expr: sum by (target_namespace) (layerprint_vulnerabilities{severity="critical"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Images running in {{ $labels.target_namespace }} have {{ $value }} critical findings."
          description: "See kubectl get containersboms --namespace {{ $labels.target_namespace }}."
      - alert: LayerprintMetadataConflict
        expr: sum by (target_namespace) (layerprint_packages{evidence="Conflict"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} packages in {{ $labels.target_namespace }} are not the release that their metadata claims."
          description: Scanners that read only metadata report wrong versions for these images.
      - alert: LayerprintImagesNotScanned
        expr: sum by (target_namespace) (layerprint_images{state=~"failed|incomplete"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} images running in {{ $labels.target_namespace }} have no complete inventory."
          description: "kubectl get containersboms --output wide gives each one's reason."

  - name: layerprint.operator
    rules:
      - alert: LayerprintDown
        expr: absent(layerprint_synced == 1)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: No replica of layerprint is known to be watching Pods.
          description: Check its Pods, and that networkPolicy.metricsNamespaces admits Prometheus.
      - alert: LayerprintScansStalled
        expr: >-
          sum(layerprint_queue_depth{queue="scans"}) > 0
          unless sum(increase(layerprint_scans_total[45m])) > 0
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: Images are waiting, and no scan has ended for 45 minutes.
          description: Check the operator's log, and the registry errors on its dashboard.
      - alert: LayerprintAPIErrors
        expr: sum(increase(layerprint_api_errors_total[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The API server keeps failing or refusing layerprint's requests.
          description: Reports may be out of date. The operator's log names the request.
      - alert: LayerprintAdvisoriesStale
        expr: min by (ecosystem) (layerprint_advisory_feed_healthy) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Advisories for {{ $labels.ecosystem }} are missing, old or failing to refresh."
          description: New vulnerabilities go unreported until the feed can be read again.
      - alert: LayerprintModelRejected
        expr: min(layerprint_model_healthy) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The newest recognition model cannot be loaded.
          description: The previous model stays in use. The operator's log gives the cause.
      - alert: LayerprintUploadsFailing
        expr: >-
          sum(increase(layerprint_uploads_total{result="failed"}[1h])) > 0
          unless sum(increase(layerprint_uploads_total{result="uploaded"}[1h])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Every upload to Dependency-Track in the last hour failed.
          description: The operator's log gives the server's answer.
