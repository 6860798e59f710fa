# Pooling: the picture of `make run` and the benchmark.
EXAMPLES := $(CARGO_TARGET_DIR)/examples_c

.PHONY: examples run bench-pool

BENCH += bench-pool

examples: $(EXAMPLES)/pool_image $(EXAMPLES)/depthwise

$(EXAMPLES)/%: examples_c/%.c build
	@mkdir -p $(@D)
	$(CC) -std=c11 -O2 $(C_WARNINGS) -Iinclude $< -o $@ -L$(RELEASE) -Wl,-rpath,"$(abspath $(RELEASE))" -lndpool -lm

# IMAGE names a binary PGM or PPM file. The shell reads it from the environment, so any character may be in it.
run: $(EXAMPLES)/pool_image
	@$< $(EXAMPLES) $${IMAGE:+"$$IMAGE"}

bench-pool: build bench-peers
	NDPOOL_LIB=$${NDPOOL_LIB:-$(RELEASE)/libndpool.so} $(PEER_PYTHON) benches/pool_bench.py $(ARGS)
