# The directory that `make demo` stores.
DIR ?= $(shell go env GOROOT)/src
# Flags for `make bench`; ARGS=--help lists them.
ARGS ?=
GOLANGCI_LINT ?= golangci-lint

.PHONY: build test race lint demo bench bench-large clean

# Only here is cgo off: the race detector needs it.
build:
	CGO_ENABLED=0 go build -o bin/cairn ./cmd/cairn

test:
	go test ./...

race:
	go test -race ./...

lint:
	"$(GOLANGCI_LINT)" run ./...

demo: build
	CAIRN=bin/cairn DIR="$(DIR)" sh docs/demo.sh

bench: build
	go build -o bin/cairn-bench ./cmd/cairn-bench
	bin/cairn-bench --cairn bin/cairn $(ARGS)

# Adds the rows that take minutes and gigabytes of disk.
bench-large: override ARGS += --large
bench-large: bench

clean:
	rm -rf bin
