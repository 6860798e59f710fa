"""Pooling, unpooling and their gradients."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

from ._arrays import Array, Operand, Shape, call, computed, optional, output_pair
from ._library import choice, ffi, flags, integer, integers, is_sequence, lib

Kernel = Sequence[int] | None
Padding = int | Sequence[int] | Sequence[tuple[int, int]] | Literal["valid", "same", "same_lower"]


class Window(TypedDict, total=False):
    """The keywords of every pooling function. A number stands for each pooled axis.

    stride: by default the kernel.
    pad: a number or a pair (front, back) for each axis; or "same", with the odd pad behind, or "same_lower".
    dilation: the step between taps.
    output_size: in place of a kernel, windows that cover each axis with so many results. All 1 is global pooling.
    layout: whether the channels are the "last" axis, as by default, or "first". A batch axis in front is optional.
    ceil_mode: a last window may overhang the padded input.
    count_padding, divisor: what an average divides by, in place of the count of values.
    round_half_away: an average of integers rounds halves away from zero, and not to even.
    skip_nan: NaN is a missing value, for a forward maximum, minimum or average.
    index_whole_tensor, index_column_major: the order of int64 indices, which by default are offsets in one plane.
    """

    stride: int | Sequence[int] | None
    pad: Padding
    dilation: int | Sequence[int]
    output_size: Sequence[int] | None
    layout: Literal["last", "first"]
    ceil_mode: bool
    count_padding: bool
    divisor: int | None
    round_half_away: bool
    skip_nan: bool
    index_whole_tensor: bool
    index_column_major: bool


_LAYOUTS = {"last": lib.NDPOOL_CHANNELS_LAST, "first": lib.NDPOOL_CHANNELS_FIRST}
_MODES = {"valid": lib.NDPOOL_EXPLICIT, "same": lib.NDPOOL_SAME_UPPER, "same_lower": lib.NDPOOL_SAME_LOWER}
_FLAGS = ["ceil_mode", "count_padding", "round_half_away", "skip_nan", "index_whole_tensor", "index_column_major"]


def _window(kernel: Kernel, given: Window) -> Any:
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if unknown := options.keys() - Window.__optional_keys__:
        raise TypeError(f"{unknown.pop()!r} is no keyword of pooling: those are {', '.join(Window.__annotations__)}")
    if (kernel is None) != ("output_size" in options):
        raise TypeError("pooling takes either a kernel or an output_size")
    name, axes = ("output_size", options["output_size"]) if kernel is None else ("kernel", kernel)
    if not is_sequence(axes):
        raise TypeError(f"{name} is {axes!r}, but must have an entry for each pooled axis, as in (2, 2)")
    if not 1 <= len(axes) <= 3:
        raise ValueError(f"{name} has {len(axes)} entries, but must have 1 to 3")

    def per_axis(field: str, value: Any) -> list[Any]:
        if is_sequence(value) and len(value) != len(axes):
            raise ValueError(f"{field} has {len(value)} entries, but {name} has {len(axes)}")
        return list(value) if is_sequence(value) else [value] * len(axes)

    window = ffi.new("ndpool_window *", {"rank": len(axes), "output" if kernel is None else name: integers(name, axes)})
    window.layout = choice("layout", options.get("layout", "last"), _LAYOUTS)
    window.flags = flags(**{flag: options[flag] for flag in _FLAGS if flag in options})
    window.divisor = integer("divisor", options.get("divisor", 0))
    for field in {"stride", "dilation"} & options.keys():
        steps = integers(field, per_axis(field, options[field]))
        # To the library a 0 is the default.
        if 0 in steps:
            raise ValueError(f"{field} is {options[field]!r}, but must be at least 1")
        setattr(window, field, steps)
    pads = options.get("pad", "valid")
    if isinstance(pads, str):
        window.mode = choice("pad", pads, _MODES)
    else:
        window.pad_begin, window.pad_end = pad_ends(per_axis("pad", pads))
    if kernel is None:
        if window.mode != lib.NDPOOL_EXPLICIT:
            raise ValueError(f"pad is {pads!r}, but an output_size takes none")
        window.mode = lib.NDPOOL_ADAPTIVE
    return window


def pad_ends(pads: Sequence[Any]) -> tuple[list[int], list[int]]:
    """The pads in front and those behind, from a number or a pair for each axis."""
    pairs = [integers("pad", each if is_sequence(each) else (each, each)) for each in pads]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"pad is {pads!r}, but must have a number or a pair for each axis")
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _pooled_shape(function: str, x: Operand, window: Any) -> Shape:
    sizes = ffi.new("int64_t[]", lib.NDPOOL_MAX_AXES)
    try:
        call("tensor_pool_sizes", sizes, x, window)
    except (ValueError, TypeError) as error:
        raise type(error)(str(error).replace("tensor_pool_sizes", function)) from None
    return tuple(sizes[0 : len(x.shape)])


def _forward(function: str, x: Any, window: Any, out: Any, *numbers: float) -> Any:
    source = Operand("x", x)
    result = source.output(out, _pooled_shape(function, source, window))
    no_indices = [None] if function in ("tensor_max_pool", "tensor_min_pool") else []
    return computed(function, result, *no_indices, source, window, *numbers)


def _with_indices(function: str, x: Any, window: Any, index_dtype: str, out: Any) -> Any:
    choice("index_dtype", index_dtype, {"int64": 0, "uint8": 1})
    source, (values_out, indices_out) = Operand("x", x), output_pair(out)
    shape = _pooled_shape(function, source, window)
    indices = source.output(indices_out, shape, index_dtype, "out[1]")
    return computed(function, source.output(values_out, shape, name="out[0]"), indices, source, window), indices.given


def _backward(function: str, grad_output: Any, x: Any, out: Any, *rest: Any) -> Any:
    source, gradient = Operand("x", x), Operand("grad_output", grad_output)
    return computed(function, source.output(out, source.shape), gradient, source, *rest)


def max_pool(x: Array, kernel: Kernel = None, *, out: Array | None = None, **window: Unpack[Window]) -> Array:
    """The largest value of each window, as in `max_pool(x, (3, 3), stride=2, pad=1)`. See `Window` for the keywords."""
    return _forward("tensor_max_pool", x, _window(kernel, window), out)


def min_pool(x: Array, kernel: Kernel = None, *, out: Array | None = None, **window: Unpack[Window]) -> Array:
    """The smallest value of each window."""
    return _forward("tensor_min_pool", x, _window(kernel, window), out)


def avg_pool(x: Array, kernel: Kernel = None, *, out: Array | None = None, **window: Unpack[Window]) -> Array:
    """The average of each window. Pads are not counted, unless `count_padding`."""
    return _forward("tensor_avg_pool", x, _window(kernel, window), out)


def lp_pool(
    x: Array, kernel: Kernel = None, *, p: float = 2, out: Array | None = None, **window: Unpack[Window]
) -> Array:
    """The `p`-norm of each window."""
    return _forward("tensor_lp_pool", x, _window(kernel, window), out, p)


def avg_pool_quantized(
    x: Array,
    kernel: Kernel = None,
    *,
    input_scale: float,
    input_zero: int,
    output_scale: float,
    output_zero: int,
    out: Array | None = None,
    **window: Unpack[Window],
) -> Array:
    """The average of int8 or uint8 values `q` that stand for `scale * (q - zero)`. `out` may have the other dtype."""
    zeros = integer("input_zero", input_zero, 32), integer("output_zero", output_zero, 32)
    codings = input_scale, zeros[0], output_scale, zeros[1]
    return _forward("tensor_avg_pool_quantized", x, _window(kernel, window), out, *codings)


def max_pool_with_indices(
    x: Array,
    kernel: Kernel = None,
    *,
    index_dtype: Literal["int64", "uint8"] = "int64",
    out: tuple[Array, Array] | None = None,
    **window: Unpack[Window],
) -> tuple[Array, Array]:
    """The maxima, and the place of each: an int64 offset, or the uint8 number of its tap in the kernel."""
    return _with_indices("tensor_max_pool", x, _window(kernel, window), index_dtype, out)


def min_pool_with_indices(
    x: Array,
    kernel: Kernel = None,
    *,
    index_dtype: Literal["int64", "uint8"] = "int64",
    out: tuple[Array, Array] | None = None,
    **window: Unpack[Window],
) -> tuple[Array, Array]:
    """As `max_pool_with_indices`, for the minima."""
    return _with_indices("tensor_min_pool", x, _window(kernel, window), index_dtype, out)


def max_pool_backward(
    grad_output: Array,
    x: Array,
    kernel: Kernel = None,
    *,
    indices: Array | None = None,
    out: Array | None = None,
    **window: Unpack[Window],
) -> Array:
    """The gradient of `x`. The forward pass's `indices` save a search."""
    return _backward(
        "tensor_max_pool_backward", grad_output, x, out, optional("indices", indices), _window(kernel, window)
    )


def min_pool_backward(
    grad_output: Array,
    x: Array,
    kernel: Kernel = None,
    *,
    indices: Array | None = None,
    out: Array | None = None,
    **window: Unpack[Window],
) -> Array:
    """As `max_pool_backward`, for the minima."""
    return _backward(
        "tensor_min_pool_backward", grad_output, x, out, optional("indices", indices), _window(kernel, window)
    )


def avg_pool_backward(
    grad_output: Array, x: Array, kernel: Kernel = None, *, out: Array | None = None, **window: Unpack[Window]
) -> Array:
    """The gradient of `x`, of which only the shape is read."""
    return _backward("tensor_avg_pool_backward", grad_output, x, out, _window(kernel, window))


def lp_pool_backward(
    grad_output: Array,
    x: Array,
    kernel: Kernel = None,
    *,
    p: float = 2,
    out: Array | None = None,
    **window: Unpack[Window],
) -> Array:
    """The gradient of `x`."""
    return _backward("tensor_lp_pool_backward", grad_output, x, out, _window(kernel, window), p)


def max_unpool(
    x: Array,
    indices: Array,
    shape: Sequence[int],
    kernel: Kernel = None,
    *,
    out: Array | None = None,
    **window: Unpack[Window],
) -> Array:
    """An array of `shape`, with each value of `x` at its index and zeros elsewhere."""
    source, sizes = Operand("x", x), tuple(integers("shape", shape))
    if any(size < 0 for size in sizes):
        raise ValueError(f"shape is {sizes}, but no size may be negative")
    result = source.output(out, sizes)
    return computed("tensor_max_unpool", result, source, Operand("indices", indices), _window(kernel, window))


def max_unpool_backward(
    grad_output: Array, indices: Array, kernel: Kernel = None, *, out: Array | None = None, **window: Unpack[Window]
) -> Array:
    """The gradient of the values of `max_unpool`, with the shape of `indices`."""
    gradient, places = Operand("grad_output", grad_output), Operand("indices", indices)
    result = gradient.output(out, places.shape)
    return computed("tensor_max_unpool_backward", result, gradient, places, _window(kernel, window))
