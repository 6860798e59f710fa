"""The parts of pool_bench.py."""
