# A target needs only Go unless it says otherwise. `make help` lists the targets.
.PHONY: help build demo test race lint check interop model-test container-test fleet-demo chaos bench release clean

LINT := bin/golangci-lint
# Tests that need more than Go are behind these build tags. .golangci.yml lists them too.
TAGS := interop,model
CONCURRENT := ./orchestrator/... ./runnerworker/... ./judgeworker ./store ./internal/queue/... \
	./internal/service/... ./internal/cli/...

help: ## List the targets
	@grep -E '^[a-z-]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 16

build: ## Write bin/suncly
	go build -o bin/suncly ./cmd/suncly

demo: build ## Attest the mock agents and verify the reports
	bin/suncly demo

test: ## Run every test; says what it skips where Postgres is not installed
	@go run ./internal/testkit/pgtest/probe
	go test -timeout 15m ./...

race: ## Run the concurrent packages under the race detector; needs a C compiler
	CGO_ENABLED=1 go test -race -timeout 20m $(CONCURRENT)

lint: $(LINT) ## Check formatting, types and lint
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go build ./...
	go vet -tags $(TAGS) ./...
	$(LINT) run ./...

check: lint test ## Lint and test

interop: ## Attest real agents, all or FRAMEWORKS=adk,js-1; needs Python, Node.js and Maven
	go test -count 1 -timeout 45m -v -tags interop ./e2e/interop -frameworks '$(FRAMEWORKS)'

model-test: ## Judge, draft and answer with a real model; see docs/model-judge.md
	go test -count 1 -timeout 90m -v -tags model ./e2e/model

container-test: ## Check memory budgets under real limits, or SCRIPT=pressure; needs Debian and QEMU
	e2e/container/run $(or $(SCRIPT),budgets)

fleet-demo: build ## Run a fleet of separate processes on this machine
	go run ./e2e/fleetdemo -binary bin/suncly

chaos: ## Run the long fault test; set SUNCLY_CHAOS_SEED to repeat a run
	SUNCLY_CHAOS=long go test -count 1 -timeout 60m -v -run Chaos ./e2e/fleet

bench: build ## Measure the built binary beside a bare HTTP loop
	go run ./bench -binary bin/suncly

release: ## Write static binaries and checksums to dist/, for all platforms or PLATFORMS=linux/arm64
	deploy/release $(PLATFORMS)

clean: ## Remove what the other targets wrote
	rm -rf bin dist suncly-reports e2e/interop/.cache

$(LINT): tools/go.mod tools/go.sum
	go -C tools build -o ../$(LINT) github.com/golangci/golangci-lint/v2/cmd/golangci-lint
