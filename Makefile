# Every target does its own set-up. Tools and Kubernetes binaries are cached outside the checkout.
export CGO_ENABLED := 0
# Releases need this, and with it everywhere they share a build cache with the tests.
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
export FLOTILLA_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flotilla

MODULES := shared hub agent e2e
PACKAGES := $(MODULES:%=./%/...)
CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := v2.15.0
CONTROLLER_GEN := $(FLOTILLA_CACHE)/tools/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT := $(FLOTILLA_CACHE)/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
GENERATED := deploy/crds charts/*/files shared/chartfs/charts shared/api

.PHONY: build demo test bench corpus lint generate check-generated check-modules tidy tools

build: ## Put the four programs into bin/
	go build -o bin/ ./hub/cmd/... ./agent/cmd/... ./e2e/cmd/flotilla-sandbox

tools: build
	@bin/flotilla-sandbox tools >/dev/null

demo: tools ## Run a small fleet on this machine
	@deploy/examples/demo.sh .demo

test: tools ## Run the unit and end-to-end tests
	go test $(TESTFLAGS) ./shared/... ./hub/... ./agent/...
	go test -count=1 -p 1 -parallel 6 -timeout 30m $(TESTFLAGS) ./e2e/...

bench: tools ## Measure memory, on Linux
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m ./e2e/suite

corpus: tools ## Compare Flotilla with the Helm CLI on every chart under CHARTS
	@test -n "$(CHARTS)" || { echo "usage: make corpus CHARTS=folder"; exit 2; }
	go run ./e2e/cmd/corpus --bin bin $(CHARTS)

lint: $(GOLANGCI_LINT)
	go vet $(PACKAGES)
	$(GOLANGCI_LINT) run $(PACKAGES)

generate: $(CONTROLLER_GEN) ## Write the deep copies, the CRDs and the embedded charts
	rm -rf deploy/crds charts/*/files/crds/* shared/chartfs/charts
	cd shared && $(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=../deploy/crds
	cp deploy/crds/* charts/flotilla-hub/files/crds/
	mv charts/flotilla-hub/files/crds/app.alauda.io_releases.yaml charts/flotilla-agent/files/crds/
	cp -R charts shared/chartfs/charts
	rm -r shared/chartfs/charts/flotilla-hub/charts

check-generated:
	@before=$$(find $(GENERATED) -type f | sort | xargs cksum) && $(MAKE) -s generate && \
	test "$$before" = "$$(find $(GENERATED) -type f | sort | xargs cksum)" || \
	{ echo "Generated files were out of date. Commit what make generate has written."; exit 1; }

check-modules: ## Each module must also stand without go.work
	for module in $(MODULES); do (cd $$module && GOWORK=off go mod tidy -diff) || exit; done

tidy:
	for module in $(MODULES); do (cd $$module && GOWORK=off go mod tidy) || exit; done

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
