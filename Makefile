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
