prover: {replicas: 2, gpus: 2, firstNodeId: 5}
gonka:
  enabled: true
  allowCallback: ["api.gonka.svc:9100"]
monitoring:
  serviceMonitor: {enabled: true}
  rules: {enabled: true}
  dashboard: {enabled: true}
