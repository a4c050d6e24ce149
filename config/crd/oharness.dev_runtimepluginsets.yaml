---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: runtimepluginsets.oharness.dev
spec:
  group: oharness.dev
  names:
    kind: RuntimePluginSet
    listKind: RuntimePluginSetList
    plural: runtimepluginsets
    shortNames:
    - rps
    singular: runtimepluginset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.harnesses
      name: Harnesses
      type: integer
    - jsonPath: .status.readyHarnesses
      name: Ready Harnesses
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: RuntimePluginSet is a list of plugins that Harnesses in its namespace
          can share. Their config comes from Secrets.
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
            description: spec lists the plugins.
            properties:
              plugins:
                description: plugins are set up in this order, after the default plugins
                  that no set lists.
                items:
                  description: RuntimePlugin selects and configures one plugin.
                  properties:
                    configSecretRef:
                      description: |-
                        configSecretRef names the Secret with the plugin's config. A change of that config rolls the Harnesses that use
                        it.
                      properties:
                        key:
                          description: |-
                            key holds the config as a JSON or YAML document. Without it, a key called config.json, config.yaml or config.yml
                            is that document. With none of those, each key is a string field, less its trailing line break.
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: name is that of an object in the same namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    enabled:
                      description: enabled set to false skips the plugin, also a default
                        one. Its Secret is then never read. The default is true.
                      type: boolean
                    id:
                      description: id names a plugin that is compiled into the Harness's
                        image, such as "model-openai", or the plugin of module.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$
                      type: string
                    module:
                      description: module is the absolute path of an executable in
                        the Harness's image that is the plugin. Nothing is downloaded.
                      maxLength: 1024
                      pattern: ^/.+$
                      type: string
                    required:
                      description: required set to false lets a Harness serve, Degraded,
                        although this plugin failed. The default is true.
                      type: boolean
                  required:
                  - id
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - id
                x-kubernetes-list-type: map
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says whether the Secrets resolve, and who uses the
              set.
            properties:
              conditions:
                description: |-
                  conditions has Ready, which is true when the config of every enabled plugin can be read, and Stalled. Whether a
                  plugin accepts its config shows on each Harness.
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
              harnesses:
                description: harnesses is how many Harnesses use the set.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              readyHarnesses:
                description: readyHarnesses is how many of them are Ready.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
