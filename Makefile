GO ?= go
OBJECTS ?= 20000

.PHONY: build test bench lint clean

build: ## Build bin/audit.
	$(GO) build -o bin/audit .

test: ## Run all tests.
	$(GO) test -p 2 -timeout 20m ./...

bench: build ## Time bin/audit on a test cluster of OBJECTS objects, against a floor.
	$(GO) test ./internal/bench -run '^$$' -bench . -benchtime 5x -timeout 2h -objects $(OBJECTS)

lint: ## Run golangci-lint and go vet.
	golangci-lint run ./...
	$(GO) vet ./...

clean: ## Remove what the build made.
	rm -rf bin dist

.PHONY: completions test-install

completions: build ## Write the completion scripts that release archives hold.
	mkdir -p bin/completions
	for shell in bash zsh fish powershell; do bin/audit completion $$shell > bin/completions/audit.$$shell || exit 1; done

# goreleaser and krew are taken from PATH, or else installed in TOOLS.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/audit-tests/packaging
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo micromamba)

test-install: export PATH := $(PATH):$(TOOLS)/conda/bin:$(TOOLS)/bin
test-install: ## Install with go install, as a Helm plugin and with krew, and run each against a real control plane.
	command -v goreleaser || $(CONDA) create --yes --quiet --prefix "$(TOOLS)/conda" --override-channels --channel conda-forge goreleaser=2.11.2
	command -v krew || GOBIN="$(TOOLS)/bin" $(GO) install sigs.k8s.io/krew/cmd/krew@v0.4.3
	$(GO) test -count=1 -timeout 40m -tags install -v ./internal/installtest
