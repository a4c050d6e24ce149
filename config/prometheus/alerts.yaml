# Sample rules for Prometheus. For the Prometheus Operator, put "groups" under the spec of a PrometheusRule.
groups:
- name: oharness
  rules:
  - alert: HarnessDown
    expr: max by (namespace, harness) (oharness_harness_condition{type="Available", status="False", reason!="Suspended"}) == 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "No revision serves. Run: kubectl harness status {{ $labels.harness }} -n {{ $labels.namespace }}"
  - alert: HarnessNotReady
    expr: max by (namespace, harness) (oharness_harness_condition{type="Ready", status!="True", reason!~"Suspended|UpgradeQueued"}) == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "A change has not rolled out. Run: kubectl harness status {{ $labels.harness }} -n {{ $labels.namespace }}"
  - alert: HarnessStorageAtRisk
    expr: max by (namespace, harness) (oharness_harness_condition{type="Degraded", reason=~"StorageLow|StorageDamaged"}) == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "The volume is nearly full or damaged. Run: kubectl harness status {{ $labels.harness }} -n {{ $labels.namespace }}"
  - alert: HarnessBudgetSpent
    expr: oharness_budget_used_ratio >= 1
    labels: {severity: warning}
    annotations:
      summary: "The budget of {{ $labels.budget }} of {{ $labels.instance }} is spent, and refuses model calls. Run: kubectl harness usage"
  - alert: HarnessPluginFailed
    expr: max by (namespace, harness, plugin) (oharness_harness_plugin{state="failed"}) == 1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "Plugin {{ $labels.plugin }} of {{ $labels.namespace }}/{{ $labels.harness }} has failed."
  - alert: HarnessTurnsFailing
    expr: sum by (instance) (rate(oharness_turns_total{state="failed"}[10m])) / sum by (instance) (rate(oharness_turns_total[10m])) > 0.2
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "More than a fifth of the turns of {{ $labels.instance }} fail."
  - alert: HarnessApprovalsWaiting
    expr: oharness_turns_waiting > 0
    for: 4h
    labels: {severity: info}
    annotations:
      summary: "{{ $labels.instance }} has had turns waiting for an approval for four hours. Run: kubectl harness approvals"
  - alert: HarnessAuditEventsDropped
    expr: increase(oharness_audit_events_dropped_total[10m]) > 0
    labels: {severity: warning}
    annotations:
      summary: "An audit sink of {{ $labels.instance }} is not keeping up."
