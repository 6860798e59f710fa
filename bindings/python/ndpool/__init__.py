"""Fast, exact pooling, filters, reductions and math for NumPy arrays and PyTorch tensors on the CPU.

Each function returns the kind of array that it was given, or fills and returns `out`.
"""

from . import _elementwise, _library
from ._elementwise import *  # noqa: F403
from ._filters import (
    Filter,
    flip,
    max_filter,
    mean_filter,
    median_filter,
    min_filter,
    pad,
    std_filter,
    sum_filter,
    var_filter,
)
from ._library import get_threads, isa, set_threads
from ._math import clamp, where
from ._pooling import (
    Window,
    avg_pool,
    avg_pool_backward,
    avg_pool_quantized,
    lp_pool,
    lp_pool_backward,
    max_pool,
    max_pool_backward,
    max_pool_with_indices,
    max_unpool,
    max_unpool_backward,
    min_pool,
    min_pool_backward,
    min_pool_with_indices,
)
from ._reductions import (
    argmax,
    argmin,
    layer_norm,
    log_softmax,
    logsumexp,
    max,
    mean,
    min,
    norm,
    rms_norm,
    softmax,
    std,
    sum,
    topk,
    var,
)

__version__ = _library.text(_library.lib.ndpool_version())

__all__ = [
    "Filter",
    "Window",
    "argmax",
    "argmin",
    "avg_pool",
    "avg_pool_backward",
    "avg_pool_quantized",
    "clamp",
    "flip",
    "get_threads",
    "isa",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "lp_pool",
    "lp_pool_backward",
    "max",
    "max_filter",
    "max_pool",
    "max_pool_backward",
    "max_pool_with_indices",
    "max_unpool",
    "max_unpool_backward",
    "mean",
    "mean_filter",
    "median_filter",
    "min",
    "min_filter",
    "min_pool",
    "min_pool_backward",
    "min_pool_with_indices",
    "norm",
    "pad",
    "rms_norm",
    "set_threads",
    "softmax",
    "std",
    "std_filter",
    "sum",
    "sum_filter",
    "topk",
    "var",
    "var_filter",
    "where",
]
__all__ += _elementwise.__all__
