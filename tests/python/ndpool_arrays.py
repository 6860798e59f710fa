"""Pooling NumPy arrays through the C interface."""

import numpy as np

from client import Tensor, call


def pooled_sizes(x, window):
    sizes = np.zeros(x.ndim, np.int64)
    call("tensor_pool_sizes", None, sizes, Tensor(x), window)
    return sizes


def forward(op, x, window, *p, indices=False):
    """The output, or the output and the int64 indices."""
    sizes = pooled_sizes(x, window)
    y, index = np.empty(sizes, x.dtype), np.empty(sizes, np.int64)
    saved = [Tensor(index) if indices else None] if op == "max" else []
    call(f"tensor_{op}_pool", None, Tensor(y), *saved, Tensor(x), window, *p)
    return (y, index) if indices else y


def quantized(x, window, input_scale, input_zero, output_scale, output_zero):
    y = np.empty(pooled_sizes(x, window), x.dtype)
    codings = float(input_scale), int(input_zero), float(output_scale), int(output_zero)
    call("tensor_avg_pool_quantized", None, Tensor(y), Tensor(x), window, *codings)
    return y


def backward(op, dy, x, window, *p):
    dx = np.empty_like(x)
    saved = [None] if op == "max" else []
    call(f"tensor_{op}_pool_backward", None, Tensor(dx), Tensor(dy), Tensor(x), *saved, window, *p)
    return dx


def unpool(values, indices, sizes, window):
    output = np.empty(sizes, values.dtype)
    call("tensor_max_unpool", None, Tensor(output), Tensor(values), Tensor(indices), window)
    return output
