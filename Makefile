PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
# For example: make test TESTFLAGS='-short -run Relay'
TESTFLAGS ?=

.PHONY: build install test lint demo bench clean

# Stripped, because every launch copies the binary.
build:
	go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/corral ./cmd/corral

install: build
	install -D -m 755 bin/corral '$(DESTDIR)$(PREFIX)/bin/corral'

# Only packages that have tests: the seccomp generator has none, and needs libseccomp-dev.
test:
	go test -timeout 20m -parallel 8 $(TESTFLAGS) $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...)

lint:
	golangci-lint run
	go vet ./...

demo: build
	go build -o bin/testserver ./integration/testserver
	sh integration/demo.sh

bench:
	@for tool in bwrap socat rg; do \
		command -v $$tool >/dev/null || { echo 'make bench needs bubblewrap, socat and ripgrep' >&2; exit 1; }; \
	done
	go test -run '^$$' -bench . -benchtime 1x ./integration

clean:
	rm -rf bin
