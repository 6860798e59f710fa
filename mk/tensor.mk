# The header as C++, the C tests under valgrind, DLPack against its real header and NumPy, and the benchmark of copies.
VALGRIND := valgrind --quiet --error-exitcode=99 --fair-sched=yes --leak-check=full \
	--show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect

.PHONY: test-header-cpp test-valgrind test-dlpack bench-copy

TEST_ALL += test-header-cpp test-valgrind test-dlpack
BENCH += bench-copy

test-header-cpp:
	$(CARGO) test --release --test abi cpp17 -- --ignored

# With no OpenCL driver in sight: valgrind reports on its loader and its compiler, which are not ours.
test-valgrind:
	@echo 'under valgrind: no OpenCL device, and math is checked for its memory only; make test covers both'
	OCL_ICD_VENDORS=/dev/null NDPOOL_TEST_NO_LONG_DOUBLE=1 C_TEST_RUNNER="$(VALGRIND)" \
		$(CARGO) test --release --test abi c_tests

# PyTorch ships the header of DLPack 1.x. Debian's is older.
DLPACK_CFLAGS = -std=c99 $(C_WARNINGS) -Iinclude -Ic_tests -isystem $(PEERS)/conda/include/ATen

test-dlpack: build python-env
	$(CC) $(DLPACK_CFLAGS) -include ndpool.h -fsyntax-only tests/dlpack/real_header.c
	$(CC) $(DLPACK_CFLAGS) tests/dlpack/real_header.c -o $(RELEASE)/dlpack_test -L$(RELEASE) -lndpool
	LD_LIBRARY_PATH=$(RELEASE) $(VALGRIND) $(RELEASE)/dlpack_test
	PYTHONPATH=benches $(PEER_PYTHON) tests/dlpack/with_numpy.py

bench-copy: build python-env
	$(PEER_PYTHON) benches/copy_bench.py $(ARGS)
