# Expressions and devices. Their OpenCL tests need a driver (on Debian: pocl-opencl-icd).
.PHONY: list-tested-devices test-devices bench-expr

TEST_ALL += test-devices
BENCH += bench-expr

TESTED_DEVICES = $(CARGO) test --quiet --release --lib opencl::tests::listed -- --nocapture 2>&1 | \
	grep '^OpenCL devices'

test: list-tested-devices

list-tested-devices: build
	@$(TESTED_DEVICES)

# `make test` has run the tests on every device. Here it is a failure that there is none.
test-devices: $(CARGO_TARGET_DIR)/examples_c/devices
	@$(TESTED_DEVICES) | grep ' tested: ' || { echo 'test-all needs an OpenCL device' >&2; exit 1; }
	$<

bench-expr: build bench-peers
	NDPOOL_LIB=$${NDPOOL_LIB:-$(RELEASE)/libndpool.so} $(PEER_PYTHON) benches/expr_bench.py $(ARGS)
