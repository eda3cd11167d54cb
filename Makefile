GO ?= go

.PHONY: build test lint clean

build: ## Build bin/audit.
	$(GO) build -o bin/audit .

test: ## Run all tests.
	$(GO) test -p 2 -timeout 20m ./...

lint: ## Run golangci-lint and go vet.
	golangci-lint run ./...
	$(GO) vet ./...

clean: ## Remove what the build made.
	rm -rf bin dist
