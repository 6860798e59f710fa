# The elementwise functions: their benchmark, and two tools that run by hand. docs/math.md says more.
.PHONY: bench-math math-constants sweep lint-sweep

BENCH += bench-math
LINT += lint-sweep

bench-math: build bench-peers
	$(PEER_PYTHON) benches/math_bench.py $(ARGS)

math-constants: bench-peers
	$(PEER_PYTHON) -B tools/constants/generate.py

# The sweep needs MPFR 4.2 (on Debian: libmpfr-dev).
SWEEP_CC = $(CC) -std=c11 $(C_WARNINGS) -Iinclude tools/sweep/sweep.c

sweep: build
	$(SWEEP_CC) -O3 -march=native -fno-trapping-math -o $(RELEASE)/sweep -L$(RELEASE) -lndpool -lmpfr -lm
	LD_LIBRARY_PATH=$(RELEASE) $(RELEASE)/sweep $(ARGS)

lint-sweep:
	$(SWEEP_CC) -fsyntax-only
