version: "2"

run:
  build-tags: [grpcnotrace, e2e, browser, compat]

formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      reformat-tags: false

linters:
  default: standard
  enable:
  - containedctx
  - depguard
  - errorlint
  - ginkgolinter
  - gosec
  - lll
  - misspell
  - nilnil
  - noctx
  - nolintlint
  - revive
  - unconvert
  - unparam
  settings:
    # golines wraps code; lll holds the comments and strings that it cannot.
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        api:
          files: ["**/api/v1/*.go", "!$test"]
          allow: [$gostd, k8s.io/api, k8s.io/apimachinery]
        controllers:
          files: ["**/controllers/**", "!$test"]
          list-mode: lax
          allow:
          - github.com/oharness/oharness-operator/harness/api
          - github.com/oharness/oharness-operator/harness/client
          - github.com/oharness/oharness-operator/harness/config
          - github.com/oharness/oharness-operator/harness/report
          deny:
          - {pkg: github.com/oharness/oharness-operator/harness, desc: the operator knows a harness by its files and its report and as a client}
          - {pkg: github.com/oharness/oharness-operator/plugins, desc: the operator parses no plugin's config}
          - {pkg: github.com/oharness/oharness-operator/cloud, desc: the operator does not talk to the gateway}
        harness:
          files: ["**/harness/**", "!$test"]
          deny:
          - {pkg: k8s.io, desc: a harness runs anywhere}
          - {pkg: sigs.k8s.io/controller-runtime, desc: a harness runs anywhere}
          - {pkg: github.com/oharness/oharness-operator/api, desc: a harness runs anywhere}
          - {pkg: github.com/oharness/oharness-operator/plugins, desc: the engine knows no plugin}
          - {pkg: github.com/openai, desc: no vendor's types in the engine or the contract}
          - {pkg: github.com/anthropics, desc: no vendor's types in the engine or the contract}
        formats:
          files: ["**/harness/config/*.go", "**/harness/report/*.go", "!$test"]
          allow: [$gostd]
        built-ins:
          files: ["**/plugins/*/*.go", "**/plugins/*/**/*.go", "!$test"]
          list-mode: lax
          allow:
          - github.com/oharness/oharness-operator/harness/plugin
          - github.com/oharness/oharness-operator/harness/config
          - github.com/oharness/oharness-operator/cloud/wire
          - github.com/oharness/oharness-operator/cloud/composio
          # docs/reference/plugin-api.md says why each of these is shared.
          - github.com/oharness/oharness-operator/internal/child$
          - github.com/oharness/oharness-operator/internal/conntrace$
          - github.com/oharness/oharness-operator/internal/document$
          - github.com/oharness/oharness-operator/internal/durable$
          - github.com/oharness/oharness-operator/internal/filetree$
          - github.com/oharness/oharness-operator/internal/hops$
          - github.com/oharness/oharness-operator/internal/lazy$
          - github.com/oharness/oharness-operator/internal/limit$
          - github.com/oharness/oharness-operator/internal/lineage$
          - github.com/oharness/oharness-operator/internal/lrucache$
          - github.com/oharness/oharness-operator/internal/origin$
          - github.com/oharness/oharness-operator/internal/sandbox$
          - github.com/oharness/oharness-operator/internal/schema$
          - github.com/oharness/oharness-operator/internal/shellline$
          deny:
          - {pkg: github.com/oharness/oharness-operator/harness, desc: a built-in uses the plugin contract as any outsider would}
          - {pkg: github.com/oharness/oharness-operator/cloud, desc: a built-in knows the gateway by its wire types}
          - {pkg: github.com/oharness/oharness-operator/internal, desc: a built-in shares only what docs/reference/plugin-api.md lists}
        shared:
          files:
          - "**/internal/{child,conntrace,document,durable,filetree,hops,lazy,limit,lineage,lrucache,origin,sandbox,schema,shellline,skillfiles}/*.go"
          - "!$test"
          deny:
          - {pkg: github.com/oharness/oharness-operator/harness, desc: what built-ins share must not lead to the engine}
          - {pkg: github.com/oharness/oharness-operator/cloud, desc: what built-ins share must not lead to the gateway}
          - {pkg: github.com/oharness/oharness-operator/internal/cmd, desc: what built-ins share must not lead to a program}
        cloud:
          files: ["**/cloud/**", "!$test"]
          deny:
          - {pkg: github.com/oharness/oharness-operator/harness, desc: the gateway serves any client}
  exclusions:
    presets: [std-error-handling]
    rules:
    - path: _test\.go$|^test/|^hack/
      linters: [gosec, unparam]
    # Events are JSON, sent with their own content type and nosniff.
    - path: ^harness/internal/server/events\.go$
      text: G705
    - source: ^\s*// \+kubebuilder
      linters: [lll]
    - path: _test\.go$
      text: dot-imports|context-as-argument
