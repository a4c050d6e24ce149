SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

REGISTRY ?= oharness.local
TAG ?= dev
# What --version prints. Where this is empty, the programs take what Go recorded.
VERSION = $(or $(filter-out dev,$(TAG)),$(shell git describe --tags --always --dirty 2>/dev/null))
ARCH ?= $(shell go env GOARCH)
ARCHES ?= amd64 arm64
KUSTOMIZATION ?= config/default
BIN := bin
DIST := dist
IMAGES := oharness oharness-operator oharness-cloud
PKG ?= ./...
BENCH ?= idle harness durable waiting callers openai a2a mcp shell chat growth memory refusals crowds fleet fleet-1000 runs
E2E_LABELS ?= !soak && !bench
E2E_IMAGES := toolbox node skills foreign
E2E_LOAD ?= kind load image-archive

# All targets compile alike, so that they share one build cache.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath
# The adapter for A2A 0.3 imports gRPC, whose trace pages would keep the linker from dropping 9 MB of unused methods.
# A -tags on a command line replaces this one, so those below repeat it and share the build cache.
export GOFLAGS += -tags=grpcnotrace

include hack/tools.mk

.PHONY: browser bench compat freeze help tools demo test compile-tests lint lint-web vet generate build images push manifest deploy e2e

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 15

tools: $(APIDIFF) $(CONTROL_PLANE) $(GOLANGCI_LINT) $(HELM) $(CONTROLLER_GEN) $(MCP_SERVERS) $(HTTPROUTE_CRD) $(OIDC_PROVIDER) $(OPENAI_CLIENT) $(AXE_CORE) $(ESLINT) $(TSC) ## Install all tools; each target installs its own anyway

demo: build $(CONTROL_PLANE) ## Run the operator and the samples locally; ONCE=1 exits after a turn and a run
	go build -ldflags='-s -w' -o bin/tools/demo ./hack/demo
	@bin/tools/demo $(if $(ONCE),-once)

# SQLite and its libc are C, translated to Go. Race and pointer checks there would take most of the CPU of the suites,
# and the race detector does not watch C's memory. The driver above them is checked like all other code.
translated-c := modernc.org/sqlite/lib modernc.org/libc/... modernc.org/memory
race-flags := -race $(translated-c:%=-gcflags=%=-race=false)

# Results are not cached: some suites build our programs themselves, and go test does not see when those change.
test: $(CONTROL_PLANE) $(MCP_SERVERS) $(HTTPROUTE_CRD) $(OPENAI_CLIENT) ## Run the unit and envtest suites with the race detector
	CGO_ENABLED=1 go test $(race-flags) -vet=off -count=1 -timeout 15m $(TEST_FLAGS) $(PKG)
	@[[ -f ../shared/streams/index.tsv ]] || echo "SKIPPED: the recorded replies of providers; there is no ../shared/streams" >&2

compile-tests: ## Fill the build cache for test, without linking or running anything
	CGO_ENABLED=1 go list $(race-flags) -test -export $(PKG) >/dev/null

browser: build $(CONTROL_PLANE) $(OIDC_PROVIDER) $(MCP_EVERYTHING) $(AXE_CORE) ## Run the web chat's suite in Chromium; SCREENSHOTS=DIR keeps pictures
	go test -tags grpcnotrace,browser -vet=off -count=1 -timeout 20m ./test/clients -ginkgo.label-filter=browser

compat-suite = go test -tags grpcnotrace,compat -vet=off -count=1 -timeout 20m ./test/compat -ginkgo.no-color

compat: build $(APIDIFF) $(CONTROL_PLANE) ## Fail on a break against any release; COMPAT selects parts by label
	APIDIFF=$(APIDIFF) $(compat-suite) -ginkgo.label-filter='!freeze$(if $(COMPAT), && ($(COMPAT)))' -ginkgo.fail-on-empty

freeze: $(CONTROL_PLANE) ## Add the tag or commit RELEASE to those that compat guards
	@test -n "$(RELEASE)" || { echo "Set RELEASE to a tag or commit." >&2; exit 2; }
	RELEASE=$(RELEASE) $(compat-suite) -ginkgo.label-filter=freeze

bench: $(if $(filter idle,$(BENCH)),images) $(if $(filter fleet% runs,$(BENCH)),$(CONTROL_PLANE))
bench: build ## Measure the harness and the operator; BENCH selects parts
	go build -ldflags='-s -w' -o bin/tools/bench ./hack/bench
	bin/tools/bench $(BENCH)

# golangci-lint caches findings by a file's content but keeps its absolute path in them. Replayed in another checkout, or in this
# one after a move, they escape the exclusions and nolint comments. So each location has a cache of its own.
lint: lint-web $(GOLANGCI_LINT) ## Lint all code
	GOLANGCI_LINT_CACHE=$(TOOLS)/lint-cache$(CURDIR) $(GOLANGCI_LINT) run

lint-web: $(ESLINT) $(TSC) ## Lint the web chat's modules, and check their JSDoc types
	cd harness/internal/web && NODE_PATH=$(ESLINT_DIR)/node_modules $(ESLINT) --max-warnings 0 static
	$(TSC) --project harness/internal/web

vet: ## Vet all code
	go vet -tags grpcnotrace,e2e,browser,compat ./...

generate: $(CONTROLLER_GEN) ## Regenerate deep copies, CRDs and RBAC, also the chart's
	$(CONTROLLER_GEN) object crd:allowDangerousTypes=true rbac:roleName=oharness-operator paths=./api/... paths=./controllers \
		output:crd:dir=config/crd output:rbac:dir=config/rbac
	cp config/crd/oharness.dev_*.yaml config/rbac/*role.yaml config/helm/files/

# Only the link depends on the version, so a new one compiles nothing.
build-programs = go build -ldflags='-s -w -X github.com/oharness/oharness-operator/internal/version.stamped=$(VERSION)'

build: ## Build the programs into bin/
	$(build-programs) -o $(BIN)/ ./cmd/...

images: ## Build the images for ARCH into dist/, without a daemon
	GOOS=linux GOARCH=$(ARCH) $(build-programs) -o $(DIST)/bin/ $(addprefix ./cmd/,$(IMAGES))
	go build -ldflags='-s -w' -o bin/tools/image ./hack/image
	for name in $(IMAGES); do bin/tools/image -arch $(ARCH) -tag $(REGISTRY)/$$name:$(TAG) -out $(DIST)/$$name.tar $(DIST)/bin/$$name; done

push: ## Build the images for all ARCHES, and push them to REGISTRY under the one TAG
	for arch in $(ARCHES); do $(MAKE) images ARCH=$$arch DIST=$(DIST)/$$arch; done
	for name in $(IMAGES); do bin/tools/image -push -tag $(REGISTRY)/$$name:$(TAG) $(ARCHES:%=$(DIST)/%/$$name.tar); done

manifest: ## Write dist/install.yaml from KUSTOMIZATION, with the images of REGISTRY and TAG
	mkdir -p $(DIST)
	kubectl kustomize $(KUSTOMIZATION) | sed -E 's|oharness\.local/([a-z-]+):dev|$(REGISTRY)/\1:$(TAG)|' >$(DIST)/install.yaml

deploy: manifest ## Apply dist/install.yaml to the current cluster
	kubectl apply -f $(DIST)/install.yaml

e2e: override REGISTRY := oharness.local
e2e: override TAG := dev
e2e: build images $(CONTROL_PLANE) $(HELM) $(MCP_EVERYTHING) ## Run the real-kubelet suite in the disposable cluster of E2E_KUBECONFIG
	@test -n "$(E2E_KUBECONFIG)" || { echo "Set E2E_KUBECONFIG to the kubeconfig of a disposable cluster." >&2; exit 2; }
	GOOS=linux GOARCH=$(ARCH) go build -ldflags='-s -w' -o dist/bin/ ./test/e2e/outside ./test/e2e/capture ./test/e2e/scc ./examples/hello-module
	test/e2e/files.sh dist/files
	for name in $(E2E_IMAGES); do bin/tools/image -arch $(ARCH) -tag $(REGISTRY)/$$name:$(TAG) -out dist/$$name.tar -files dist/files/$$name.tar; done
	bin/tools/image -arch $(ARCH) -tag $(REGISTRY)/outside:$(TAG) -out dist/outside.tar -files dist/files/toolbox.tar $(addprefix dist/bin/,outside capture scc)
	bin/tools/image -arch $(ARCH) -tag $(REGISTRY)/modular:$(TAG) -out dist/modular.tar $(addprefix dist/bin/,oharness hello-module outside)
	for name in $(IMAGES) $(E2E_IMAGES) outside modular; do $(E2E_LOAD) dist/$$name.tar; done
	E2E_KUBECONFIG=$(abspath $(E2E_KUBECONFIG)) PATH=$(CURDIR)/bin:$(KUBEBUILDER_ASSETS):$(dir $(HELM)):$$PATH \
		go test -tags grpcnotrace,e2e -vet=off -count=1 -timeout 0 ./test/e2e -ginkgo.timeout=$$((30 + $${E2E_SOAK_MINUTES:-30}))m -v -ginkgo.v -ginkgo.no-color -ginkgo.label-filter='$(E2E_LABELS)' $(E2E_FLAGS)
