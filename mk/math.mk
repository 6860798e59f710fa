# The elementwise functions: their benchmark, and two tools that run by hand. docs/math.md says more.
.PHONY: bench-math math-constants sweep sweep-record lint-sweep

BENCH += bench-math
LINT += lint-sweep

bench-math: build bench-peers
	$(PEER_PYTHON) benches/math_bench.py $(ARGS)

math-constants: bench-peers
	$(PEER_PYTHON) -B tools/constants/generate.py

# The sweep needs MPFR 4.2 (on Debian: libmpfr-dev).
SWEEP_CC = $(CC) -std=c11 $(C_WARNINGS) -Iinclude tools/sweep/sweep.c

$(RELEASE)/sweep: build
	$(SWEEP_CC) -O3 -march=native -fno-trapping-math -o $@ -L$(RELEASE) -Wl,-rpath,'$$ORIGIN' -lndpool -lmpfr -lm

sweep: $(RELEASE)/sweep
	$< $(ARGS)

# The whole sweep, whose worst inputs then become the test's.
sweep-record: $(RELEASE)/sweep
	$< > $<.md; status=$$?; cat $<.md; exit $$status
	awk -f tools/sweep/worst_cases.awk $<.md > c_tests/math/worst_cases.h

lint-sweep:
	$(SWEEP_CC) -fsyntax-only
