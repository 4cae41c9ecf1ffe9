export WEFT_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/weft-tools

LINTER_VERSION := v2.15.0
LINTER := $(WEFT_TOOLS)/golangci-lint-$(LINTER_VERSION)/golangci-lint

APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := $(WEFT_TOOLS)/apidiff-$(APIDIFF_VERSION)/apidiff

.PHONY: build demo test test-all lint api bench profile dist fresh-debian

build:
	CGO_ENABLED=0 go build -o bin/weft ./cmd/weft

demo: build
	scripts/install-deps demo
	gcc -O2 -g -fopenmp examples/stencil/stencil.c -o bin/stencil -lm
	bin/weft run -o bin/stencil.weft --top 8 -- bin/stencil

# The small size, which needs only gcc and g++. TESTFLAGS are those of test/run.
test:
	go run ./test/run -small $(TESTFLAGS)

test-all:
	scripts/install-deps test-all
	go run ./test/run $(TESTFLAGS)

lint: $(LINTER)
	scripts/install-browser
	tsc -p report/internal/page/web
	tsc -p internal/native/perfetto/testdata
	go vet ./...
	$(LINTER) run ./...
	cd bench && go vet ./... && $(LINTER) run ./...

$(LINTER):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

api: $(APIDIFF)
	scripts/check-api $(APIDIFF)

$(APIDIFF):
	GOBIN=$(dir $@) go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# Release archives, whose probes need micromamba. VERSION, PLATFORMS and DIST may be set; scripts/dist has their defaults.
dist:
	scripts/dist

# The README's two commands, in a new Debian that has only Go, make, gcc and g++. It needs root or sudo.
fresh-debian:
	scripts/fresh-debian demo test

bench:
	scripts/install-peers
	cd bench && go run . -peers $(WEFT_TOOLS) $(BENCHFLAGS)

profile:
	scripts/install-peers
	cd bench && go run . -profile ../cmd/weft/default.pgo
