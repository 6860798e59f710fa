# The Python package, installed from its wheel under PYTHON_SITE, and the tests that use it.
PYTHON_SITE := $(abspath $(CARGO_TARGET_DIR))/python
WITH_PACKAGE = PYTHONPATH=$(PYTHON_SITE) NDPOOL_LIB=$${NDPOOL_LIB:-$(RELEASE)/libndpool.so} $(PEER_PYTHON)

.PHONY: python-package test-python lint-python

TEST_ALL += test-python
LINT += lint-python

python-package: build python-env
	rm -rf $(PYTHON_SITE) $(PYTHON_SITE)-wheel
	$(PEER_PYTHON) -m pip wheel -q --no-deps --no-build-isolation -w $(PYTHON_SITE)-wheel ./bindings/python
	$(PEER_PYTHON) -m pip install -q --no-deps --target $(PYTHON_SITE) $(PYTHON_SITE)-wheel/*.whl

# These load the library that is inside the wheel.
test-python: export PYTHONPATH := $(PYTHON_SITE)
test-python: examples python-package
	NDPOOL_LIB= EXAMPLES=$(EXAMPLES) $(PEER_PYTHON) -m unittest discover -s tests/python
	$(call fenced,docs/python.md,python) | NDPOOL_LIB= $(PEER_PYTHON) - > $(PYTHON_SITE)/printed
	$(call fenced,docs/python.md,text) | diff - $(PYTHON_SITE)/printed

PYTHON_FILES = $(shell git ls-files --cached --others --exclude-standard '*.py')

lint-python: python-env
	$(PEER_PYTHON) -m ruff check
	$(PEER_PYTHON) -m ruff format --check
	$(PEER_PYTHON) bindings/python/from_header.py include/ndpool.h bindings/python/ndpool
	$(PEER_PYTHON) -m mypy $(filter-out tests/%,$(PYTHON_FILES))
