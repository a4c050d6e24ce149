apiVersion: v2
name: oharness
description: Run AI agents on Kubernetes
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
