"""Pooling NumPy arrays through the C interface."""

import numpy as np

from client import Tensor, call


def forward(op, x, window, *p, indices=False):
    """The output, or the output and the int64 indices."""
    sizes = np.zeros(x.ndim, np.int64)
    call("tensor_pool_sizes", None, sizes, Tensor(x), window)
    y, index = np.empty(sizes, x.dtype), np.empty(sizes, np.int64)
    saved = [Tensor(index) if indices else None] if op == "max" else []
    call(f"tensor_{op}_pool", None, Tensor(y), *saved, Tensor(x), window, *p)
    return (y, index) if indices else y


def backward(op, dy, x, window, *p):
    dx = np.empty_like(x)
    saved = [None] if op == "max" else []
    call(f"tensor_{op}_pool_backward", None, Tensor(dx), Tensor(dy), Tensor(x), *saved, window, *p)
    return dx


def unpool(values, indices, sizes, window):
    output = np.empty(sizes, values.dtype)
    call("tensor_max_unpool", None, Tensor(output), Tensor(values), Tensor(indices), window)
    return output
