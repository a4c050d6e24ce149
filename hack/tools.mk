# Pinned tools, installed under bin/tools on first use. Where micromamba is on the PATH, conda-forge's builds are taken,
# which saves compiling them.
CONTROLLER_TOOLS_VERSION := v0.23.0
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
SETUP_ENVTEST_VERSION := v0.25.3
GOLANGCI_LINT_VERSION := 2.12.2
HELM_VERSION := 4.2.0
KUBERNETES_VERSION := 1.34.3
ETCD_VERSION := 3.4.16
GATEWAY_API_VERSION := v1.4.0
MCP_EVERYTHING_VERSION := 2026.8.31
MCP_TYPESCRIPT_SDK_VERSION := 2.6.0
MCP_KUBERNETES_VERSION := 0.0.67
A2A_SDK_VERSION := 1.3.0
OIDC_PROVIDER_VERSION := 9.16.1
AXE_CORE_VERSION := 4.14.1
ESLINT_VERSION := 10.17.0
ESLINT_JS_VERSION := 10.0.1
TYPESCRIPT_VERSION := 7.1.2
NODE_VERSION := 22
MCP_FETCH_VERSION := 2025.4.7
MCP_PYTHON_SDK_VERSION := 1.28.1

TOOLS := $(CURDIR)/bin/tools
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_TOOLS_VERSION)/bin/controller-gen
APIDIFF := $(TOOLS)/apidiff-$(APIDIFF_VERSION)/bin/apidiff
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
HELM := $(TOOLS)/helm-$(HELM_VERSION)/bin/helm
KUBEBUILDER_ASSETS ?= $(TOOLS)/kubernetes-$(KUBERNETES_VERSION)/bin
CONTROL_PLANE := $(KUBEBUILDER_ASSETS)/kube-apiserver
export KUBEBUILDER_ASSETS

# The tests hold the sample HTTPRoute to the Gateway API's own schema.
export HTTPROUTE_CRD := $(TOOLS)/gateway-api-$(GATEWAY_API_VERSION)/httproutes.yaml

# The tests call MCP servers of the TypeScript, Python and Go SDKs.
export MCP_EVERYTHING_DIR := $(TOOLS)/mcp-everything-$(MCP_EVERYTHING_VERSION)-sdk-$(MCP_TYPESCRIPT_SDK_VERSION)
export MCP_FETCH_DIR := $(TOOLS)/mcp-fetch-$(MCP_FETCH_VERSION)-sdk-$(MCP_PYTHON_SDK_VERSION)
export MCP_KUBERNETES_DIR := $(TOOLS)/mcp-kubernetes-$(MCP_KUBERNETES_VERSION)
MCP_KUBERNETES := $(MCP_KUBERNETES_DIR)/node_modules/.bin/kubernetes-mcp-server
MCP_EVERYTHING := $(MCP_EVERYTHING_DIR)/node_modules/.bin/mcp-server-everything
MCP_FETCH := $(MCP_FETCH_DIR)/bin/mcp-server-fetch
MCP_SERVERS := $(MCP_EVERYTHING) $(MCP_FETCH) $(MCP_KUBERNETES)

# The browser specs sign in at this issuer.
export OIDC_PROVIDER_DIR := $(TOOLS)/oidc-provider-$(OIDC_PROVIDER_VERSION)
OIDC_PROVIDER := $(OIDC_PROVIDER_DIR)/node_modules/oidc-provider/package.json

# These check the web chat.
export AXE_CORE := $(TOOLS)/axe-core-$(AXE_CORE_VERSION)/node_modules/axe-core/axe.min.js
ESLINT_DIR := $(TOOLS)/eslint-$(ESLINT_VERSION)-js-$(ESLINT_JS_VERSION)
ESLINT := $(ESLINT_DIR)/node_modules/.bin/eslint
TSC := $(TOOLS)/typescript-$(TYPESCRIPT_VERSION)/node_modules/.bin/tsc

ifeq ($(shell command -v npm),)
NPM := $(TOOLS)/node-$(NODE_VERSION)/bin/npm
export PATH := $(PATH):$(dir $(NPM))
$(NPM):
	$(call install,nodejs=$(NODE_VERSION),echo "Install Node.js or micromamba." >&2; exit 1)
endif

go-install = GOBIN=$(@D) GOOS= GOARCH= go install $(1)
ifneq ($(shell command -v micromamba),)
install = micromamba create -q -y -p $(abspath $(@D)/..) --override-channels -c conda-forge $(1)
else
install = $(2)
endif

$(CONTROLLER_GEN):
	$(call go-install,sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_TOOLS_VERSION))

$(APIDIFF):
	$(call go-install,golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION))

$(GOLANGCI_LINT):
	$(call install,golangci-lint=$(GOLANGCI_LINT_VERSION),$(call go-install,github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)))

$(HELM):
	$(call install,kubernetes-helm=$(HELM_VERSION),$(call go-install,helm.sh/helm/v4/cmd/helm@v$(HELM_VERSION)))

gateway-api := sigs.k8s.io/gateway-api@$(GATEWAY_API_VERSION)

$(HTTPROUTE_CRD):
	go mod download $(gateway-api)
	mkdir -p $(@D)
	cp "$$(go env GOMODCACHE)/$(gateway-api)/config/crd/standard/gateway.networking.k8s.io_httproutes.yaml" $@

$(MCP_KUBERNETES): | $(NPM)
	npm install --silent --ignore-scripts --prefix $(MCP_KUBERNETES_DIR) kubernetes-mcp-server@$(MCP_KUBERNETES_VERSION)

$(MCP_EVERYTHING): | $(NPM)
	npm install --silent --ignore-scripts --prefix $(MCP_EVERYTHING_DIR) \
		@modelcontextprotocol/server-everything@$(MCP_EVERYTHING_VERSION) @modelcontextprotocol/server@$(MCP_TYPESCRIPT_SDK_VERSION)

$(OIDC_PROVIDER): | $(NPM)
	npm install --silent --ignore-scripts --prefix $(OIDC_PROVIDER_DIR) oidc-provider@$(OIDC_PROVIDER_VERSION)

$(AXE_CORE): | $(NPM)
	npm install --silent --ignore-scripts --prefix $(TOOLS)/axe-core-$(AXE_CORE_VERSION) axe-core@$(AXE_CORE_VERSION)

$(ESLINT): | $(NPM)
	npm install --silent --ignore-scripts --prefix $(ESLINT_DIR) eslint@$(ESLINT_VERSION) @eslint/js@$(ESLINT_JS_VERSION)

$(TSC): | $(NPM)
	npm install --silent --ignore-scripts --prefix $(TOOLS)/typescript-$(TYPESCRIPT_VERSION) typescript@$(TYPESCRIPT_VERSION)

# The tests call the harness with the official A2A client.
export A2A_SDK_DIR := $(TOOLS)/a2a-sdk-$(A2A_SDK_VERSION)
A2A_SDK := $(A2A_SDK_DIR)/node_modules/@a2a-js/sdk/package.json
tools test: $(A2A_SDK)

$(A2A_SDK): | $(NPM)
	npm install --silent --ignore-scripts --prefix $(A2A_SDK_DIR) @a2a-js/sdk@$(A2A_SDK_VERSION)

pip-install = python3 -m venv $(abspath $(@D)/..) && $(@D)/pip install -q $(1)
mcp-fetch-packages := mcp-server-fetch==$(MCP_FETCH_VERSION) mcp==$(MCP_PYTHON_SDK_VERSION)

$(MCP_FETCH):
	$(call install,$(mcp-fetch-packages),$(call pip-install,$(mcp-fetch-packages)))

setup-envtest = mkdir -p $(@D) && cp "$$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@$(SETUP_ENVTEST_VERSION) \
	use $(basename $(KUBERNETES_VERSION)).x --bin-dir $(TOOLS)/envtest -p path)"/* $(@D)

$(TOOLS)/kubernetes-$(KUBERNETES_VERSION)/bin/kube-apiserver:
	$(call install,kubernetes-server=$(KUBERNETES_VERSION) kubernetes-client=$(KUBERNETES_VERSION) etcd=$(ETCD_VERSION),$(setup-envtest))

# The Chat Completions specs use OpenAI's own package for Python.
OPENAI_VERSION := 2.29.0
export OPENAI_CLIENT_DIR := $(TOOLS)/openai-$(OPENAI_VERSION)
OPENAI_CLIENT := $(OPENAI_CLIENT_DIR)/bin/openai

$(OPENAI_CLIENT):
	$(call install,openai==$(OPENAI_VERSION),$(call pip-install,openai==$(OPENAI_VERSION)))

# Prometheus parses the queries of the dashboards and the alerts. Without micromamba, those specs are skipped.
PROMETHEUS_VERSION := 2.34.0
export PROMETHEUS := $(TOOLS)/prometheus-$(PROMETHEUS_VERSION)/bin/prometheus
tools test: $(PROMETHEUS)

$(PROMETHEUS):
	$(call install,prometheus=$(PROMETHEUS_VERSION),true)
