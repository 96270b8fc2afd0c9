global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: spherepow
    static_configs:
      - targets: ["prover:7461", "verifier:7471", "gateway:7481"]
