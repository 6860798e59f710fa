# Filters: the manual's two programs and its picture, and the benchmark.
.PHONY: test-rolling filters-picture bench-filter

BENCH += bench-filter

test: test-rolling

examples: $(CARGO_TARGET_DIR)/examples_c/despeckle

test-rolling: $(CARGO_TARGET_DIR)/examples_c/rolling
	$< > $<.txt
	$(call fenced,docs/filters.md,text) | diff - $<.txt

filters-picture: $(CARGO_TARGET_DIR)/examples_c/despeckle python-env
	$< $<.pgm
	$(PEER_PYTHON) -c 'import cv2; cv2.imwrite("docs/filters.png", cv2.imread("$<.pgm", cv2.IMREAD_GRAYSCALE))'

bench-filter: python-package
	$(WITH_PACKAGE) benches/filter_bench.py $(ARGS)
