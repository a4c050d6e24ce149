---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: harnesstriggers.oharness.dev
spec:
  group: oharness.dev
  names:
    kind: HarnessTrigger
    listKind: HarnessTriggerList
    plural: harnesstriggers
    shortNames:
    - htrig
    singular: harnesstrigger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.run.harnessRef.name
      name: Harness
      type: string
    - jsonPath: .spec.schedule.cron
      name: Schedule
      type: string
    - jsonPath: .spec.webhook.type
      name: Webhook
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.activeRuns
      name: Active
      type: integer
    - jsonPath: .status.lastRunTime
      name: Last Run
      type: date
    - jsonPath: .status.nextScheduleTime
      name: Next
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: HarnessTrigger makes HarnessRuns, on a schedule or for the deliveries
          of a webhook.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec says when to make a run, and which.
            properties:
              historyLimit:
                description: historyLimit is how many finished runs are kept. The
                  default is 20.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              run:
                description: |-
                  run is the spec of the runs. Its ttlAfterFinished is not copied to them: the trigger deletes them itself, once it
                  has noted what they were made for.
                properties:
                  approvals:
                    description: approvals says what becomes of a call that needs
                      approval. The default is Deny.
                    enum:
                    - Deny
                    - Wait
                    type: string
                  harnessRef:
                    description: harnessRef names the agent.
                    properties:
                      name:
                        description: name is that of an object in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  outputSchema:
                    description: outputSchema is a JSON Schema that the answer must
                      fit. The answer is then in status.output.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  prompt:
                    description: prompt is what the agent is told.
                    maxLength: 262144
                    minLength: 1
                    type: string
                  session:
                    description: |-
                      session is a key. Runs of one Harness that have the same key share a conversation, and run in order. Without it,
                      a run has a conversation of its own.
                    maxLength: 256
                    type: string
                  timeout:
                    description: timeout is how long after its creation the run fails
                      if it has not finished. The default is 24h.
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: duration(self) > duration('0s')
                  ttlAfterFinished:
                    description: ttlAfterFinished is how long a finished run is kept.
                      By default it stays.
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration
                      rule: duration(self) >= duration('0s')
                required:
                - harnessRef
                - prompt
                type: object
              schedule:
                description: schedule makes a run at set times.
                properties:
                  concurrencyPolicy:
                    description: concurrencyPolicy says what happens at a time when
                      an earlier run has not finished. The default is Allow.
                    enum:
                    - Allow
                    - Forbid
                    - Replace
                    type: string
                  cron:
                    description: cron has five fields as in a CronJob, such as "0
                      6 * * 1-5", or is a word such as "@daily".
                    maxLength: 256
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: name the zone in timeZone
                      rule: '!self.contains(''TZ='')'
                  startingDeadline:
                    description: startingDeadline is how late a run may be made. By
                      default it is never too late.
                    maxLength: 32
                    pattern: ^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at least 10s
                      rule: duration(self) >= duration('10s')
                  timeZone:
                    description: timeZone is an IANA name, such as "Europe/Berlin".
                      The default is UTC.
                    maxLength: 64
                    type: string
                required:
                - cron
                type: object
              suspend:
                description: suspend stops new runs, and leaves those that exist alone.
                  A webhook then answers 503.
                type: boolean
              webhook:
                description: webhook makes a run for each delivery to POST /hooks/NAMESPACE/NAME
                  of the operator.
                properties:
                  data:
                    description: data is an expression whose value follows the prompt
                      as JSON, marked as data. The default is the body.
                    maxLength: 2048
                    type: string
                  maxActiveRuns:
                    description: maxActiveRuns is how many runs may be unfinished.
                      Beyond that the sender gets 503. The default is 20.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  secretRef:
                    description: secretRef names a Secret with the key "token".
                    properties:
                      name:
                        description: name is that of an object in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  session:
                    description: session is an expression for a string that takes
                      the place of run.session, unless it is empty.
                    maxLength: 2048
                    type: string
                  type:
                    description: type says how a sender proves that it has the secret.
                    enum:
                    - github
                    - gitlab
                    - bearer
                    - standard
                    type: string
                  when:
                    description: when is an expression that is true for the deliveries
                      that make a run. By default all do.
                    maxLength: 2048
                    type: string
                required:
                - secretRef
                - type
                type: object
            required:
            - run
            type: object
            x-kubernetes-validations:
            - message: set exactly one of schedule and webhook
              rule: has(self.schedule) != has(self.webhook)
            - message: a webhook's run.prompt has at most 131072 characters, which
                leaves room for the data
              rule: '!has(self.webhook) || size(self.run.prompt) <= 131072'
          status:
            default:
              observedGeneration: -1
            description: status says whether the trigger can fire, and remembers what
              it has fired for.
            properties:
              activeRuns:
                description: activeRuns is how many of its runs have not finished.
                format: int32
                type: integer
              admittedDeliveries:
                description: admittedDeliveries are those whose run is being made.
                  They count against maxActiveRuns in every replica.
                items:
                  description: TriggerDelivery is a delivery of a webhook.
                  properties:
                    run:
                      description: run is the name of its run.
                      type: string
                    time:
                      description: time is when it came.
                      format: date-time
                      type: string
                  required:
                  - run
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: conditions has Ready, which is true when the trigger
                  can fire, and Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastMissedTime:
                description: lastMissedTime is the latest scheduled time that was
                  given up, because its startingDeadline had passed.
                format: date-time
                type: string
              lastRunName:
                description: lastRunName names its newest run, which may have been
                  deleted since.
                type: string
              lastRunTime:
                description: lastRunTime is when that run was made.
                format: date-time
                type: string
              lastScheduleTime:
                description: lastScheduleTime is the latest scheduled time that got
                  a run.
                format: date-time
                type: string
              nextScheduleTime:
                description: nextScheduleTime is the next scheduled time.
                format: date-time
                type: string
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pastDeliveries:
                description: pastDeliveries are recent ones whose run the trigger
                  has deleted. A repeat of one makes no run.
                items:
                  description: TriggerDelivery is a delivery of a webhook.
                  properties:
                    run:
                      description: run is the name of its run.
                      type: string
                    time:
                      description: time is when it came.
                      format: date-time
                      type: string
                  required:
                  - run
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              webhookPath:
                description: webhookPath is where the operator takes deliveries.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must have at most 48 characters, and no dot
          rule: self.metadata.name.matches('^[a-z0-9][-a-z0-9]{0,47}$')
    served: true
    storage: true
    subresources:
      status: {}
