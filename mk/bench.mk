# The libraries that ndpool is compared with, and the Python tools. They live outside the checkout:
# conda/ has the native libraries and a CPU-only PyTorch, venv/ the Python that sees both.
PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ndpool/peers
PEER_PYTHON := $(PEERS)/venv/bin/python
MICROMAMBA ?= micromamba
export PEERS

.PHONY: python-env bench-peers

# What `make test-all` and `make lint` need.
python-env: $(PEERS)/python-env.done

$(PEERS)/python-env.done:
	$(MICROMAMBA) create -q -y --no-pyc -p $(PEERS)/conda -c conda-forge numpy pytorch-cpu=2.14
	$(PEERS)/conda/bin/python -m venv --system-site-packages $(PEERS)/venv
	$(PEER_PYTHON) -m pip install -q --no-compile 'onnx==1.24.*' 'onnxruntime==1.32.*' 'ruff==0.17.*' 'mypy==2.5.*' \
		opencv-python-headless scipy bottleneck pandas cffi hatchling
	touch $@

# What `make bench` needs, but for XNNPACK (on Debian: libxnnpack-dev and libpthreadpool-dev).
bench-peers: $(PEERS)/bench-peers.done

$(PEERS)/bench-peers.done: | $(PEERS)/python-env.done
	$(MICROMAMBA) install -q -y -p $(PEERS)/conda -c conda-forge onednn=3.13 sleef=3.9 mkl
	$(PEER_PYTHON) -m pip install -q --no-compile numexpr matplotlib mpmath
	touch $@
