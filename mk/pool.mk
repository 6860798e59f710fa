# Pooling: the benchmark, the comparison with PyTorch and onnx, and the picture of `make run`.
.PHONY: bench-pool

BENCH += bench-pool

bench-pool: build bench-peers
	$(PEER_PYTHON) benches/pool_bench.py $(ARGS)
