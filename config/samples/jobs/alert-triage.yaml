# A run for each group of alerts that fires. Apply sre.yaml first, give Alertmanager the receiver of alertmanager.yml, and:
#   kubectl create secret generic alert-hook --from-literal=token="$(openssl rand -hex 32)"
apiVersion: oharness.dev/v1
kind: HarnessTrigger
metadata:
  name: alert-triage
spec:
  webhook:
    type: bearer
    secretRef: {name: alert-hook}
    when: body.status == "firing"
    data: 'body.alerts.map(a, {"status": a.status, "labels": a.labels, "annotations": a.annotations})'
    session: '"alert-" + body.groupKey'
    maxActiveRuns: 5
  run:
    harnessRef: {name: sre}
    prompt: Find the cause of these alerts. If a small change would mend it, make that change.
    approvals: Wait
    timeout: 4h
    outputSchema:
      type: object
      required: [severity, cause]
      properties:
        severity: {type: string, enum: [low, high]}
        cause: {type: string}
