# A report each morning, as JSON in the run's status. Apply sre.yaml first.
apiVersion: oharness.dev/v1
kind: HarnessTrigger
metadata:
  name: nightly-report
spec:
  schedule:
    cron: "0 6 * * *"
    timeZone: Europe/Berlin
    concurrencyPolicy: Forbid
    startingDeadline: 1h
  historyLimit: 7
  run:
    harnessRef: {name: sre}
    prompt: Look at the cluster's pods and events, and report what needs attention today.
    timeout: 30m
    outputSchema:
      type: object
      required: [healthy, findings]
      properties:
        healthy: {type: boolean}
        findings:
          type: array
          items: {type: string}
