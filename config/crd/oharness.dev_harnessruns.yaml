---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: harnessruns.oharness.dev
spec:
  group: oharness.dev
  names:
    kind: HarnessRun
    listKind: HarnessRunList
    plural: harnessruns
    shortNames:
    - hrun
    singular: harnessrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.harnessRef.name
      name: Harness
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.refusedCalls
      name: Refused
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          HarnessRun is one prompt that an agent carries out with nobody at the keyboard. It is a durable turn in the pod that
          the Harness has already, and belongs to the caller "token".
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
            description: spec says what to do. Only cancel can be changed.
            properties:
              approvals:
                description: approvals says what becomes of a call that needs approval.
                  The default is Deny.
                enum:
                - Deny
                - Wait
                type: string
              cancel:
                description: cancel ends the run. It cannot be unset.
                type: boolean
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
                description: outputSchema is a JSON Schema that the answer must fit.
                  The answer is then in status.output.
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
            x-kubernetes-validations:
            - message: harnessRef cannot be changed; create another run
              rule: self.harnessRef == oldSelf.harnessRef
            - message: prompt cannot be changed; create another run
              rule: self.prompt == oldSelf.prompt
            - message: session cannot be changed; create another run
              rule: 'has(self.session) && has(oldSelf.session) ? self.session == oldSelf.session
                : (!has(self.session) || size(self.session) == 0) && (!has(oldSelf.session)
                || size(oldSelf.session) == 0)'
            - message: outputSchema cannot be changed; create another run
              rule: has(self.outputSchema) == has(oldSelf.outputSchema) && (!has(self.outputSchema)
                || self.outputSchema == oldSelf.outputSchema)
            - message: approvals cannot be changed; create another run
              rule: has(self.approvals) == has(oldSelf.approvals) && (!has(self.approvals)
                || self.approvals == oldSelf.approvals)
            - message: timeout cannot be changed; create another run
              rule: has(self.timeout) == has(oldSelf.timeout) && (!has(self.timeout)
                || duration(self.timeout) == duration(oldSelf.timeout))
            - message: ttlAfterFinished cannot be changed; create another run
              rule: has(self.ttlAfterFinished) == has(oldSelf.ttlAfterFinished) &&
                (!has(self.ttlAfterFinished) || duration(self.ttlAfterFinished) ==
                duration(oldSelf.ttlAfterFinished))
            - message: cancel cannot be unset; create another run
              rule: self.?cancel.orValue(false) || !oldSelf.?cancel.orValue(false)
          status:
            default:
              observedGeneration: -1
              phase: Pending
            description: status says how far the run has come, and has its result.
            properties:
              completionTime:
                description: completionTime is when the run finished.
                format: date-time
                type: string
              conditions:
                description: conditions has Complete and Failed, as a Job does, and
                  Reconciling and Stalled.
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
              message:
                description: message says the same in a sentence. While the run waits,
                  it names the tool and the command that approves it.
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status is about.
                format: int64
                type: integer
              order:
                description: order places the run among those of its session that
                  were created in the same second.
                type: string
              output:
                description: output is the answer as the JSON that fits outputSchema.
                  One of more than 128 KiB fails the run.
                x-kubernetes-preserve-unknown-fields: true
              phase:
                description: phase is how far the run has come.
                enum:
                - Pending
                - Running
                - Waiting
                - Succeeded
                - Failed
                - Cancelled
                type: string
              reason:
                description: reason says in a word why it is in that phase.
                type: string
              refusedCalls:
                description: refusedCalls counts the tool calls that were not allowed
                  to run.
                format: int32
                type: integer
              sessionID:
                description: sessionID is the session that has the run's turn. The
                  id of that turn is the run's UID.
                type: string
              startTime:
                description: startTime is when the agent was first seen to have the
                  turn.
                format: date-time
                type: string
              text:
                description: text is the agent's answer. It is cut at 16 KiB, and
                  then says so.
                type: string
              usage:
                description: usage is the tokens that the run took.
                properties:
                  inputTokens:
                    description: inputTokens were sent to the model.
                    format: int64
                    type: integer
                  outputTokens:
                    description: outputTokens were written by it.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
