# The library inside a host process: tests/host, the fuzzer, other processors and systems, and the baseline of the ABI.
.PHONY: test-host test-openmp test-fuzz fuzz test-aarch64 test-aarch64-units check-systems abi-baseline bench-dispatch

TEST_ALL += test-openmp test-fuzz test-aarch64 check-systems

# These say which build the programs of tests/host are for, and how they start.
HOST_LIBRARY := $(RELEASE)
HOST_RUNNER :=
HOST_ISAS := portable $(if $(filter x86_64,$(shell uname -m)),avx2 $(if $(shell grep -s -m1 avx512f /proc/cpuinfo),avx512),neon)

HOST := $(HOST_LIBRARY)/host
HOST_RUN := LD_LIBRARY_PATH=$(HOST_LIBRARY) $(HOST_RUNNER)
HOST_TESTS := nulls signalling process reload threads driver memory large
FUZZ_SEEDS := 5000

$(HOST)/exports.inc: tests/host/support/exports.awk include/ndpool.h
	@test $(FORMAT) = elf || { echo 'the tests need Linux with glibc: see docs/building.md' >&2; exit 1; }
	@mkdir -p $(@D)
	awk -f $^ > $@

$(HOST)/%: tests/host/%.c $(wildcard tests/host/support/*.h) c_tests/check.h $(HOST)/exports.inc | build
	$(CC) -std=c11 -D_GNU_SOURCE -O1 -g -pthread $(C_WARNINGS) -Iinclude -Ic_tests -I$(HOST) $< -o $@ \
		-L$(HOST_LIBRARY) -Wl,--as-needed -lndpool -lm -ldl $(HOST_FLAGS)

$(HOST)/driver: HOST_FLAGS := -rdynamic
$(HOST)/openmp: HOST_FLAGS := -fopenmp

# `make test` ends by naming the instruction sets that the processor lacks.
test-host: $(addprefix $(HOST)/,$(HOST_TESTS) guards fuzz)
	for test in $(HOST_TESTS); do $(HOST_RUN) $(HOST)/$$test || exit 1; done
	for isa in $(HOST_ISAS); do export NDPOOL_ISA=$$isa; \
		$(HOST_RUN) $(HOST)/guards && $(HOST_RUN) $(HOST)/fuzz 0 $(FUZZ_SEEDS) || exit 1; done

test-openmp: $(HOST)/openmp
	$(HOST_RUN) $<

# The fuzzer stands in for malloc, and valgrind for the C library's own beneath it.
test-fuzz: $(HOST)/fuzz
	$(HOST_RUN) $(VALGRIND) --soname-synonyms=somalloc=nouserintercepts $(HOST)/fuzz 100000 150

# By hand, with overflow checks: `make fuzz SEED=1000000 SECONDS=1200`.
CHECKED := $(CARGO_TARGET_DIR)/checked
SEED ?= $(shell date +%s)000000
SECONDS ?= 1200

fuzz: $(HOST)/fuzz
	$(CARGO) rustc --profile checked --lib --crate-type cdylib
	@ln -sf libndpool.so $(CHECKED)/$(SONAME)
	LD_LIBRARY_PATH=$(CHECKED) $(HOST)/fuzz $(SEED) 1000000000 $(SECONDS)

# The oldest Rust that Cargo.toml allows, with the standard libraries of other processors and systems.
CROSS_RUST := $(PEERS)/rust-cross
CROSS_CARGO := PATH="$(CROSS_RUST)/bin:$$PATH" cargo
OTHER_SYSTEMS := aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-msvc
AARCH64 := aarch64-unknown-linux-gnu
AARCH64_DIR := $(CARGO_TARGET_DIR)/aarch64
AARCH64_LIBRARY := $(AARCH64_DIR)/$(AARCH64)/checked/deps
TOO_SLOW := large huge many_blocks expr:: opencl:: sequences:: signatures::
AARCH64_CC := aarch64-linux-gnu-gcc
QEMU := qemu-aarch64 -L /usr/aarch64-linux-gnu
# The checks that the standard library adds to each pointer operation would double the time of the build.
CROSS_PROFILE := --profile checked --config profile.checked.debug-assertions=false --target-dir $(AARCH64_DIR)
AARCH64_TEST := CC=$(AARCH64_CC) C_TEST_RUNNER="$(QEMU)" \
	$(CROSS_CARGO) test $(CROSS_PROFILE) --target $(AARCH64) \
	--config 'target.$(AARCH64).linker="$(AARCH64_CC)"' --config 'target.$(AARCH64).runner="$(QEMU)"'

$(CROSS_RUST)/bin/cargo:
	$(MICROMAMBA) create -q -y --no-deps -p $(CROSS_RUST) -c conda-forge \
		rust=1.94 $(foreach target,x86_64-unknown-linux-gnu $(AARCH64) $(OTHER_SYSTEMS),rust-std-$(target)=1.94)

# This build has overflow checks, so it is also where CI fuzzes with them. The host tests that are left out count the
# threads or limit the memory of a process, which the emulator shares.
test-aarch64 test-aarch64-units: export NDPOOL_ISA := neon
test-aarch64 test-aarch64-units: export NDPOOL_TEST_SCALE := 0.03
test-aarch64: $(CROSS_RUST)/bin/cargo
	$(AARCH64_TEST) --test simd --test tensor --test pool --test abi -- $(addprefix --skip ,$(TOO_SLOW))
	ln -sf libndpool.so $(AARCH64_LIBRARY)/$(SONAME)
	$(MAKE) -o build test-host CC=$(AARCH64_CC) HOST_LIBRARY=$(AARCH64_LIBRARY) HOST_RUNNER="$(QEMU)" \
		HOST_ISAS=neon HOST_TESTS="signalling reload threads" FUZZ_SEEDS=1500

# By hand: the crate's own tests need a second build, and minutes under the emulator.
test-aarch64-units: $(CROSS_RUST)/bin/cargo
	$(AARCH64_TEST) --lib -- $(addprefix --skip ,$(TOO_SLOW))

# Compiled, but neither linked nor run. The profile and directory are the emulator's, to share its build scripts.
check-systems: $(CROSS_RUST)/bin/cargo
	RUSTFLAGS="-D warnings" $(CROSS_CARGO) check --lib $(CROSS_PROFILE) $(addprefix --target ,$(OTHER_SYSTEMS))
	for target in $(OTHER_SYSTEMS); do for language in c c++; do clang --target=$$target -ffreestanding -nostdlibinc \
		-pedantic $(C_WARNINGS) -fsyntax-only -x $$language include/ndpool.h || exit 1; done; done

# The worker pool's dispatch beside rayon's own. ARGS is the count of threads.
bench-dispatch:
	$(CARGO) bench --bench dispatch -- $(ARGS)

abi-baseline:
	NDPOOL_WRITE_BASELINE=1 $(CARGO) test --release --test abi nothing_was_removed_or_changed
