# The entry points. Each topic keeps its own targets in mk/, and adds them to TEST_ALL, LINT and BENCH.

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
RELEASE := $(CARGO_TARGET_DIR)/$(addsuffix /,$(CARGO_BUILD_TARGET))release
C_WARNINGS := -Wall -Wextra -Werror

VERSION := $(shell sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml)

include mk/system.mk

TEST_ALL :=
LINT :=
BENCH :=

.PHONY: all build header test test-all lint lint-rust bench clean
.NOTPARALLEL:

all: build

# A program linked against the build looks for the library under its SONAME.
build:
	$(CARGO) build --release --lib
	@$(if $(SONAME),ln -sf $(SHARED) $(RELEASE)/$(SONAME))

# Cargo says where the build script wrote the header.
header:
	cp "$$($(CARGO) check --release --lib --message-format=json-render-diagnostics | \
		sed -n 's/.*"package_id":"[^"]*ndpool[@#].*"out_dir":"\([^"]*\)".*/\1/p')/ndpool.h" include/ndpool.h

include $(filter-out mk/system.mk,$(sort $(wildcard mk/*.mk)))

test: build test-host
	$(CARGO) test --release
	@$(CARGO) test --quiet --release --test abi instruction_sets -- --nocapture 2>&1 | grep '^instruction sets'

test-all: test $(TEST_ALL)

lint-rust:
	$(CARGO) fmt --check
	$(CARGO) clippy --release --all-targets -- -D warnings

lint: lint-rust $(LINT)

bench: build $(BENCH)

clean:
	$(CARGO) clean
