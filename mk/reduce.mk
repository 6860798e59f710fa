# Reductions: the manual's two programs, and the benchmark. The second program needs a CBLAS (on Debian: libblas-dev).
.PHONY: test-embedding test-convolution bench-reduce bench-reduce-avx2

TEST_ALL += test-convolution
BENCH += bench-reduce

test: test-embedding

test-embedding: $(CARGO_TARGET_DIR)/examples_c/embedding
	$< > $<.txt
	$(call fenced,docs/reductions.md,text) | diff - $<.txt

test-convolution: build
	@mkdir -p $(EXAMPLES)
	$(call fenced,docs/reductions.md,c) | sed -n '/^#include <cblas.h>/,$$p' | cat - tests/convolution.c | \
		$(CC) -std=c11 $(C_WARNINGS) -Iinclude -Ic_tests -x c - -o $(EXAMPLES)/convolution -L$(RELEASE) -lndpool -lblas
	LD_LIBRARY_PATH=$(RELEASE) $(EXAMPLES)/convolution

bench-reduce: python-package bench-peers
	$(WITH_PACKAGE) benches/reduce_bench.py $(ARGS)

# On x86-64 Linux. It holds ONNX Runtime to AVX2 too, which no setting does.
bench-reduce-avx2: python-package bench-peers
	$(CC) $(C_WARNINGS) -shared -fPIC benches/hide_avx512.c -o $(RELEASE)/hide_avx512.so
	LD_PRELOAD=$(abspath $(RELEASE))/hide_avx512.so $(WITH_PACKAGE) benches/reduce_bench.py $(ARGS)
