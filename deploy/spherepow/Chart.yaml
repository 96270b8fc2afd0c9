apiVersion: v2
name: spherepow
description: Provers and verifiers for Gonka's PoW 2.0
type: application
version: 0.3.0
appVersion: 0.3.0
# For the pod-index label and the preStop sleep.
kubeVersion: ">=1.30.0-0"
