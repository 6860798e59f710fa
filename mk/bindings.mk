# C++, OCaml, Haskell and MPI. Each builds with its own tool, against a copy of the library installed under OUTSIDE.
OUTSIDE := $(abspath $(CARGO_TARGET_DIR))/outside
OUTSIDE_PREFIX := $(OUTSIDE)/prefix
OUTSIDE_TESTS := test-cpp test-ocaml test-ocaml5 test-haskell test-mpi
OUTSIDE_TARGETS := $(OUTSIDE_TESTS) ocaml-package haskell-package bench-bindings

$(OUTSIDE_TARGETS): export PKG_CONFIG_PATH := $(OUTSIDE_PREFIX)/lib/pkgconfig
$(OUTSIDE_TARGETS): export LD_LIBRARY_PATH := $(OUTSIDE_PREFIX)/lib$(if $(LD_LIBRARY_PATH),:$(LD_LIBRARY_PATH))
$(OUTSIDE_TARGETS): outside-prefix

NDPOOL_FLAGS := $$(pkg-config --cflags --libs ndpool)
OUTSIDE_CXX := $(CXX) -std=c++17 -pthread $(C_WARNINGS) -Wpedantic
STRICT_CLANG := clang -fsyntax-only -Iinclude $(C_WARNINGS) -pedantic-errors -Wconversion -Wvla -Wmicrosoft
DUNE_FLAGS := --root bindings/ocaml --build-dir $(OUTSIDE)/dune --no-print-directory
OUTSIDE_OCAML := OCAMLPATH=$(OUTSIDE_PREFIX)/lib ocamlfind ocamlopt -package ndpool -linkpkg
# The default configuration would contact a registry, which this package does not need.
CABAL := cd bindings/haskell && CABAL_DIR=$(OUTSIDE)/cabal-home cabal --config-file=/dev/null
CABAL_FLAGS := --offline --builddir=$(OUTSIDE)/cabal --enable-tests --ghc-options="-Werror -optc-Werror"
# The preprocessor as GHC runs it on macOS and Windows.
CLANG_CPP := clang -E -undef -traditional -Wno-invalid-pp-token -Wno-unicode -Wno-trigraphs
EXIT_CASES := tensor math expr th handle elements device $(addprefix borrowed-,pool quantized math fill expr th twice)
OUTSIDE_GHC := $(CABAL) exec $(CABAL_FLAGS) -- ghc -v0 -package ndpool -Wall -Werror -threaded

# $(call fenced,PAGE,LANGUAGE) prints a page's code in that language. Its `text` is what its example prints.
fenced = sed -n '/^```$(2)$$/,/^```$$/{/^```/!p;}' $(1)
check_example = $(OUTSIDE)/example > $(OUTSIDE)/printed && $(call fenced,docs/$(1).md,text) | diff - $(OUTSIDE)/printed

.PHONY: outside-prefix $(OUTSIDE_TARGETS)

TEST_ALL += $(OUTSIDE_TESTS)
BENCH += bench-bindings

outside-prefix: build
	$(MAKE) -s -o build install DESTDIR= PREFIX=$(OUTSIDE_PREFIX) \
		LIBDIR=$(OUTSIDE_PREFIX)/lib INCLUDEDIR=$(OUTSIDE_PREFIX)/include

test-cpp:
	bash tests/bindings/complete.sh cpp
	$(OUTSIDE_CXX) tests/cpp/main.cpp -o $(OUTSIDE)/cpp_tests $(NDPOOL_FLAGS)
	$(OUTSIDE)/cpp_tests
	$(OUTSIDE_CXX) tests/cpp/idioms.cpp -o $(OUTSIDE)/cpp_idioms $(NDPOOL_FLAGS)
	$(OUTSIDE)/cpp_idioms
	$(STRICT_CLANG) -std=c++17 -fms-extensions -fdelayed-template-parsing tests/cpp/windows_macros.cpp
	$(STRICT_CLANG) -std=c11 examples_c/*.c
	$(call fenced,docs/cpp.md,cpp) | $(OUTSIDE_CXX) -x c++ - -o $(OUTSIDE)/example $(NDPOOL_FLAGS)
	$(call check_example,cpp)

ocaml-package:
	dune build $(DUNE_FLAGS) @install
	dune install $(DUNE_FLAGS) --prefix $(OUTSIDE_PREFIX) --libdir $(OUTSIDE_PREFIX)/lib 2> $(OUTSIDE)/dune-install.log

test-ocaml: ocaml-package
	bash tests/bindings/complete.sh ocaml
	dune runtest $(DUNE_FLAGS) --force
	@# The stubs have one prefix, so that they cannot clash with Owl's.
	nm -g --defined-only $(OUTSIDE_PREFIX)/lib/ndpool/core/libndpool_core_stubs.a > $(OUTSIDE)/stubs.txt
	! awk 'NF == 3' $(OUTSIDE)/stubs.txt | grep -v ' _\?ndpool_ml_'
	$(call fenced,docs/ocaml.md,ocaml) > $(OUTSIDE)/example.ml
	$(OUTSIDE_OCAML) $(OUTSIDE)/example.ml -o $(OUTSIDE)/example
	$(call check_example,ocaml)

OCAML5 := $(PEERS)/ocaml5

$(OCAML5)/bin/dune:
	$(MICROMAMBA) create -q -y --no-deps -p $(OCAML5) -c conda-forge ocaml=5.3 ocaml-dune zstd

# What conda's activation would set. Its bytecode runtime links zstd.
test-ocaml5: $(OCAML5)/bin/dune
	PATH="$(OCAML5)/bin:$$PATH" OCAMLLIB=$(OCAML5)/lib/ocaml CONDA_PREFIX=$(OCAML5) \
		dune runtest --root bindings/ocaml --build-dir $(OUTSIDE)/dune5 --no-print-directory --force

haskell-package:
	$(CABAL) build $(CABAL_FLAGS) lib:ndpool

test-haskell: haskell-package
	bash tests/bindings/complete.sh haskell
	$(CABAL) test $(CABAL_FLAGS) --test-show-details=direct
	@# Haddock compiles every module again, here with the other preprocessor. Each public one must be wholly documented.
	$(CABAL) haddock --offline --builddir=$(OUTSIDE)/cabal-clang lib:ndpool --ghc-option=-Werror \
		--ghc-option="-pgmP $(CLANG_CPP)" > $(OUTSIDE)/haddock.txt
	grep -F "% (" $(OUTSIDE)/haddock.txt | grep -v Internal > $(OUTSIDE)/coverage.txt && ! grep -v 100% $(OUTSIDE)/coverage.txt
	$(CC) $(C_WARNINGS) -c tests/bindings/exit.c -o $(OUTSIDE)/exit.o $$(pkg-config --cflags ndpool)
	$(OUTSIDE_GHC) -outputdir $(OUTSIDE)/exit.d $(CURDIR)/tests/bindings/Exit.hs $(OUTSIDE)/exit.o -o $(OUTSIDE)/exit
	for case in $(EXIT_CASES); do $(OUTSIDE)/exit $$case || { echo "exit during a call: $$case"; exit 1; }; done
	$(call fenced,docs/haskell.md,haskell) > $(OUTSIDE)/Example.hs
	$(OUTSIDE_GHC) $(OUTSIDE)/Example.hs -o $(OUTSIDE)/example
	$(call check_example,haskell)
	$(call fenced,bindings/haskell/README.md,haskell) > $(OUTSIDE)/Vector.hs
	$(OUTSIDE_GHC) -package vector $(OUTSIDE)/Vector.hs -o $(OUTSIDE)/example
	$(call check_example,../bindings/haskell/README)

# At depth 5 a slab is thinner than a halo, and at depth 3 one rank has no plane.
test-mpi:
	mpicc -std=c99 $(C_WARNINGS) examples_c/mpi/slabs.c -o $(OUTSIDE)/slabs $(NDPOOL_FLAGS)
	cd $(OUTSIDE) && for depth in 50 5 3; do \
		./slabs whole.bin $$depth && mpiexec -n 3 ./slabs split.bin $$depth && \
		test -s whole.bin && cmp whole.bin split.bin || exit 1; done

# What each binding adds to a call, beside the same call from C.
bench-bindings: ocaml-package haskell-package
	$(OUTSIDE_CXX) -O2 benches/bindings/overhead.cpp -o $(OUTSIDE)/overhead_cpp $(NDPOOL_FLAGS)
	cp benches/bindings/overhead.ml $(OUTSIDE)
	$(OUTSIDE_OCAML) -package threads.posix -thread $(OUTSIDE)/overhead.ml -o $(OUTSIDE)/overhead_ocaml
	$(OUTSIDE_GHC) -O -outputdir $(OUTSIDE)/overhead.d $(CURDIR)/benches/bindings/Overhead.hs \
		-o $(OUTSIDE)/overhead_haskell
	@for round in 1 2 3; do for language in cpp ocaml haskell; do $(OUTSIDE)/overhead_$$language || exit 1; done; \
		done > $(OUTSIDE)/overhead.tsv
	@awk -F '\t' -f benches/bindings/table.awk $(OUTSIDE)/overhead.tsv
