"""Filters, padding and flipping."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack, get_args

from ._arrays import Array, Operand, computed
from ._library import choice, ffi, flags, integer, integers, is_sequence, lib
from ._pooling import pad_ends
from ._reductions import Axes, axes_of

Size = int | Sequence[int]
Border = Literal["shrink", "constant", "nearest", "reflect", "mirror", "wrap"]


class Filter(TypedDict, total=False):
    """The keywords of every filter. Its `size` is one number for all of `axes`, or has an entry for each.

    axes: those that the window lies along, up to three. By default all, or with a sequence of sizes the leading ones.
    border: what lies outside, by SciPy's names. With "shrink", the default, a window there holds fewer values.
    fill: the value of a "constant" border.
    trailing: the window ends at its element, and is not centred on it.
    skip_nan: NaN is a missing value.
    min_count: a window with fewer values gives NaN.
    unbiased: a variance or a deviation divides by the count less 1.
    round_half_away: a mean or a median of integers rounds halves away from zero, and not to even.
    """

    axes: Axes
    border: Border
    fill: float
    trailing: bool
    skip_nan: bool
    min_count: int
    unbiased: bool
    round_half_away: bool


_BORDERS: dict[str, int] = {name: getattr(lib, f"NDPOOL_BORDER_{name.upper()}") for name in get_args(Border)}
_FLAGS = ("trailing", "skip_nan", "unbiased", "round_half_away")


def _sizes(size: Size, axes: Axes, rank: int) -> list[int]:
    """The window's size along each axis of the input."""
    given = integers("size", size)
    if 0 in given:
        raise ValueError(f"size is {size!r}, but must be at least 1")
    chosen = list(range(len(given) if is_sequence(size) else rank)) if axes is None else integers("axes", axes)
    given = given if is_sequence(size) else given * len(chosen)
    if len(given) != len(chosen) or len(given) > rank:
        raise ValueError(f"size has {len(given)} entries, for {min(len(chosen), rank)} axes")
    along = {axis % rank: side for axis, side in zip(chosen, given, strict=True) if -rank <= axis < rank}
    if len(along) != len(chosen):
        raise ValueError(f"axes is {axes!r}, but must name different ones of the {rank} axes of x")
    # The library refuses more axes.
    return [along.get(axis, 1) for axis in range(min(rank, lib.NDPOOL_MAX_AXES))]


def _filter(function: str, x: Any, size: Size, out: Any, given: Filter) -> Any:
    options: dict[str, Any] = dict(given)
    if unknown := options.keys() - Filter.__optional_keys__:
        raise TypeError(f"{unknown.pop()!r} is no keyword of a filter: those are {', '.join(Filter.__annotations__)}")
    source = Operand("x", x)
    fields = {
        "size": _sizes(size, options.get("axes"), len(source.shape)),
        "border": choice("border", options.get("border", "shrink"), _BORDERS),
        "flags": flags(**{flag: options[flag] for flag in _FLAGS if flag in options}),
        "fill": options.get("fill", 0),
        "min_count": integer("min_count", options.get("min_count", 1)),
    }
    return computed(function, source.output(out, source.shape), source, ffi.new("ndpool_filter *", fields))


def max_filter(x: Array, size: Size, *, out: Array | None = None, **options: Unpack[Filter]) -> Array:
    """The largest value of the window around each element. See `Filter` for the keywords."""
    return _filter("tensor_max_filter", x, size, out, options)


def min_filter(x: Array, size: Size, *, out: Array | None = None, **options: Unpack[Filter]) -> Array:
    """The smallest value of the window around each element."""
    return _filter("tensor_min_filter", x, size, out, options)


def sum_filter(x: Array, size: Size, *, out: Array | None = None, **options: Unpack[Filter]) -> Array:
    """The sum of the window around each element. That of integers saturates."""
    return _filter("tensor_sum_filter", x, size, out, options)


def mean_filter(x: Array, size: Size, *, out: Array | None = None, **options: Unpack[Filter]) -> Array:
    """The mean of the window around each element. That of integers is rounded."""
    return _filter("tensor_mean_filter", x, size, out, options)


def var_filter(x: Array, size: Size, *, out: Array | None = None, **options: Unpack[Filter]) -> Array:
    """The variance of the window around each element, for a floating dtype."""
    return _filter("tensor_var_filter", x, size, out, options)


def std_filter(x: Array, size: Size, *, out: Array | None = None, **options: Unpack[Filter]) -> Array:
    """The standard deviation of the window around each element, for a floating dtype."""
    return _filter("tensor_std_filter", x, size, out, options)


def median_filter(x: Array, size: Size, *, out: Array | None = None, **options: Unpack[Filter]) -> Array:
    """The median of the window around each element. That of an even count is the mean of the middle two."""
    return _filter("tensor_median_filter", x, size, out, options)


def pad(
    x: Array,
    widths: int | Sequence[int] | Sequence[tuple[int, int]],
    *,
    border: Border = "constant",
    fill: float = 0,
    out: Array | None = None,
) -> Array:
    """A copy with a border. `widths` is one number, or for each axis a number or a pair (front, back)."""
    source = Operand("x", x)
    pads: Any = widths if is_sequence(widths) else [widths] * len(source.shape)
    if len(pads) != len(source.shape):
        raise ValueError(f"widths has {len(pads)} entries, but x has {len(source.shape)} axes")
    before, after = pad_ends(pads)
    # The library refuses a negative pad.
    shape = tuple(
        size + max(front, 0) + max(back, 0) for size, front, back in zip(source.shape, before, after, strict=True)
    )
    ends = before or [0], after or [0]
    return computed("tensor_pad", source.output(out, shape), source, *ends, choice("border", border, _BORDERS), fill)


def flip(x: Array, axes: Axes = None, *, out: Array | None = None) -> Array:
    """A copy that is reversed along `axes`, by default all."""
    source, chosen = Operand("x", x), axes_of(axes)
    return computed("tensor_flip", source.output(out, source.shape), source, len(chosen), chosen)
