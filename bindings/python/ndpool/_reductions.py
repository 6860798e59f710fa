"""Reductions along axes, softmax and norms."""

import builtins
from collections.abc import Sequence
from typing import Any

from ._arrays import Array, Operand, Shape, computed, optional, output_pair
from ._library import flags, integer, integers

Axes = int | Sequence[int] | None


def axes_of(axes: Axes) -> list[int]:
    """As the library takes them, for which none means all."""
    chosen = [] if axes is None else integers("axes", axes, 32)
    if axes is not None and not chosen:
        raise ValueError("axes is empty, but must name an axis, or be None for all")
    return chosen


def _replaced(shape: Shape, axes: list[int], replacement: Shape) -> Shape:
    """The shape of a result. The library refuses bad axes before it writes."""
    chosen = {axis + len(shape) * (axis < 0) for axis in axes} or range(len(shape))
    return tuple(size for axis, whole in enumerate(shape) for size in (replacement if axis in chosen else (whole,)))


def _statistic(function: str, x: Any, axes: Axes, out: Any, *numbers: float, **settings: bool) -> Any:
    source, chosen = Operand("x", x), axes_of(axes)
    counts = function == "tensor_sum" and source.dtype.startswith(("int", "uint", "bool"))
    shape = _replaced(source.shape, chosen, (1,) * bool(settings["keep_axes"]))
    result = source.output(out, shape, "int64" if counts else None)
    return computed(function, result, source, len(chosen), chosen, flags(**settings), *numbers)


def _position(function: str, x: Any, axis: int, out: Any, **settings: bool) -> Any:
    source, along = Operand("x", x), integer("axis", axis, 32)
    result = source.output(out, _replaced(source.shape, [along], (1,) * bool(settings["keep_axes"])), "int64")
    return computed(function, result, source, along, flags(**settings))


def _normalised(function: str, x: Any, out: Any, *rest: Any) -> Any:
    source = Operand("x", x)
    return computed(function, source.output(out, source.shape), source, *rest)


def sum(
    x: Array, axes: Axes = None, *, keep_axes: bool = False, skip_nan: bool = False, out: Array | None = None
) -> Array:
    """The sum along `axes`, by default all. That of integers is int64, and saturates."""
    return _statistic("tensor_sum", x, axes, out, keep_axes=keep_axes, skip_nan=skip_nan)


def mean(
    x: Array,
    axes: Axes = None,
    *,
    round_half_away: bool = False,
    keep_axes: bool = False,
    skip_nan: bool = False,
    out: Array | None = None,
) -> Array:
    """The mean. That of integers has their dtype, and rounds halves to even unless `round_half_away`."""
    return _statistic(
        "tensor_mean", x, axes, out, round_half_away=round_half_away, keep_axes=keep_axes, skip_nan=skip_nan
    )


def max(
    x: Array, axes: Axes = None, *, keep_axes: bool = False, skip_nan: bool = False, out: Array | None = None
) -> Array:
    """The largest value. NaN wins, unless it is skipped."""
    return _statistic("tensor_max", x, axes, out, keep_axes=keep_axes, skip_nan=skip_nan)


def min(
    x: Array, axes: Axes = None, *, keep_axes: bool = False, skip_nan: bool = False, out: Array | None = None
) -> Array:
    """The smallest value. NaN wins, unless it is skipped."""
    return _statistic("tensor_min", x, axes, out, keep_axes=keep_axes, skip_nan=skip_nan)


def var(
    x: Array,
    axes: Axes = None,
    *,
    unbiased: bool = False,
    keep_axes: bool = False,
    skip_nan: bool = False,
    out: Array | None = None,
) -> Array:
    """The variance. If `unbiased`, it divides by the count less 1."""
    return _statistic("tensor_var", x, axes, out, unbiased=unbiased, keep_axes=keep_axes, skip_nan=skip_nan)


def std(
    x: Array,
    axes: Axes = None,
    *,
    unbiased: bool = False,
    keep_axes: bool = False,
    skip_nan: bool = False,
    out: Array | None = None,
) -> Array:
    """The square root of `var`."""
    return _statistic("tensor_std", x, axes, out, unbiased=unbiased, keep_axes=keep_axes, skip_nan=skip_nan)


def logsumexp(
    x: Array, axes: Axes = None, *, keep_axes: bool = False, skip_nan: bool = False, out: Array | None = None
) -> Array:
    """`log(sum(exp(x)))`, without overflow on the way."""
    return _statistic("tensor_logsumexp", x, axes, out, keep_axes=keep_axes, skip_nan=skip_nan)


def norm(
    x: Array,
    axes: Axes = None,
    *,
    p: float = 2,
    keep_axes: bool = False,
    skip_nan: bool = False,
    out: Array | None = None,
) -> Array:
    """`sum(abs(x) ** p) ** (1 / p)`, without overflow on the way. `p` is above 0, or infinity."""
    return _statistic("tensor_norm", x, axes, out, p, keep_axes=keep_axes, skip_nan=skip_nan)


def argmax(x: Array, axis: int, *, keep_axes: bool = False, skip_nan: bool = False, out: Array | None = None) -> Array:
    """The int64 index of the first largest value along `axis`, or -1 if all are skipped."""
    return _position("tensor_argmax", x, axis, out, keep_axes=keep_axes, skip_nan=skip_nan)


def argmin(x: Array, axis: int, *, keep_axes: bool = False, skip_nan: bool = False, out: Array | None = None) -> Array:
    """The int64 index of the first smallest value along `axis`, or -1 if all are skipped."""
    return _position("tensor_argmin", x, axis, out, keep_axes=keep_axes, skip_nan=skip_nan)


def topk(x: Array, k: int, axis: int = -1, *, out: tuple[Array, Array] | None = None) -> tuple[Array, Array]:
    """The `k` largest values along `axis`, the largest first, and their int64 indices."""
    source, along, count = Operand("x", x), integer("axis", axis, 32), integer("k", k)
    if not source.shape:
        raise ValueError("x has no axis")
    # A `k` that the library will refuse must not be allocated first.
    shape = _replaced(source.shape, [along], (count if 0 <= count <= builtins.max(source.shape) else 0,))
    values_out, indices_out = output_pair(out)
    values, indices = (
        source.output(values_out, shape, name="out[0]"),
        source.output(indices_out, shape, "int64", "out[1]"),
    )
    return computed("tensor_topk", values, indices, source, along, count), indices.given


def softmax(x: Array, axis: int = -1, *, out: Array | None = None) -> Array:
    """`exp(x) / sum(exp(x))` along `axis`, without overflow on the way."""
    return _normalised("tensor_softmax", x, out, integer("axis", axis, 32))


def log_softmax(x: Array, axis: int = -1, *, out: Array | None = None) -> Array:
    """The logarithm of `softmax`."""
    return _normalised("tensor_log_softmax", x, out, integer("axis", axis, 32))


def layer_norm(
    x: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    naxes: int = 1,
    epsilon: float = 1e-5,
    out: Array | None = None,
) -> Array:
    """`(x - mean) / sqrt(variance + epsilon) * weight + bias`, over the last `naxes` axes."""
    weights = optional("weight", weight), optional("bias", bias)
    return _normalised("tensor_layer_norm", x, out, integer("naxes", naxes, 32), *weights, epsilon)


def rms_norm(
    x: Array, weight: Array | None = None, *, naxes: int = 1, epsilon: float = 1e-5, out: Array | None = None
) -> Array:
    """`x / sqrt(mean(x * x) + epsilon) * weight`, over the last `naxes` axes."""
    return _normalised("tensor_rms_norm", x, out, integer("naxes", naxes, 32), optional("weight", weight), epsilon)
