PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
# For example: make test TESTFLAGS='-run Relay'
TESTFLAGS ?=

.PHONY: build programs install test test-short test-race test-kernels test-packages stress fuzz lint demo bench compat compat-catalog compat-general compat-flows dist clean

# Every launch copies the binary and starts it four times, so it is stripped, and
# static where the C library allows.
STATIC ?= $(wildcard $(shell $(CC) -print-file-name=libc.a))
OUT ?= bin/corral
build:
	go build -trimpath -buildvcs=false $(if $(STATIC),-tags 'netgo osusergo') -ldflags '-s -w $(if $(STATIC),-linkmode external -extldflags -static) -X main.version=$(VERSION)' -o '$(OUT)' ./cmd/corral

install: build
	install -D -m 755 bin/corral '$(DESTDIR)$(PREFIX)/bin/corral'

# Only packages that have tests: the seccomp generator has none, and needs libseccomp-dev.
test: programs
	CORRAL_TEST_BIN='$(CURDIR)/bin' go test -count=1 -timeout 30m $(TESTFLAGS) $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...)

# The quick loop: without the slow tests, and those of real servers and clients.
test-short:
	$(MAKE) test TESTFLAGS='-short $(TESTFLAGS)'

lint:
	golangci-lint run
	go vet ./...

programs: build
	go build -o bin/testserver ./integration/testserver

demo: programs
	sh integration/demo.sh

# The guard and the relay, with the race detector in corral itself.
test-race:
	CORRAL_TEST_RACE=1 go test -count=1 -parallel 4 -run 'Concurrent|Confirm|Elicit|Timeout|RugPull|Zones' ./integration

# The tests of confinement, egress, the relay and denials, on Debian's kernels.
KERNELS ?= linux-image-amd64 linux-image-6.12-amd64
KERNEL_TESTS ?= ^Test($(shell grep '^[A-Z]' integration/testdata/kernel-tests.txt | paste -sd '|'))$$
test-kernels: programs
	go test -c -o bin/integration.test ./integration
	sh integration/kernels.sh bin '$(KERNEL_TESTS)' $(KERNELS)

# `make test` has the short form of these.
stress: programs
	CORRAL_TEST_BIN='$(CURDIR)/bin' go test -count=1 -v -timeout 30m -run Stress ./integration -args -stress

# Unless it is capped, shrinking each new input takes up most of that time.
FUZZTIME ?= 10s
fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' | while IFS=': ' read -r file _ name; do \
		echo "$$name"; go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x "./$${file%/*}" || exit; \
	done

dist:
	VERSION='$(VERSION)' sh packaging/dist.sh

# As root, on a machine that may be changed: it installs the .deb, and removes it again.
test-packages: dist
	bash packaging/check.sh

bench: programs
	@for tool in bwrap socat rg /usr/bin/time; do \
		command -v $$tool >/dev/null || { echo 'make bench needs bubblewrap, socat, ripgrep and time' >&2; exit 1; }; \
	done
	CORRAL_TEST_BIN='$(CURDIR)/bin' go test -timeout 30m -run '^$$' -bench Targets -benchtime 1x ./integration/bench -args -only='$(ONLY)' -baseline='$(abspath $(BASELINE))'

# Runs real servers and rewrites their rows in docs/servers.md. One: make compat SERVER=git
SERVER ?= .*
COMPAT = CORRAL_TEST_BIN='$(CURDIR)/bin' go test -timeout 60m -run CompatCase -benchtime 1x ./integration/compat
compat: compat-catalog compat-general

compat-catalog: programs
	$(COMPAT) -bench 'Compat/^($(SERVER))$$'

# The servers outside the catalog. BARE=1 runs them without corral, to check the cases themselves.
compat-general: programs
	$(COMPAT) -bench General -args -only='$(SERVER)' $(if $(BARE),-bare)

# Leaks and ordinary sessions with real servers. One set: SET=seen or SET=held-out. One case: SET=seen ONLY=readme-links
# The control pass allows every flow, to check the cases themselves.
PASSES ?= control,measure
compat-flows: programs
	CORRAL_TEST_BIN='$(CURDIR)/bin' go test -C integration/flowrates -timeout 60m -run '^$$' -bench FlowRates -benchtime 1x \
		-args -set='$(SET)' -only='$(or $(ONLY),.*)' -passes='$(PASSES)'

clean:
	rm -rf bin dist
