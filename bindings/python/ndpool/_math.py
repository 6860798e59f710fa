"""What the generated elementwise functions call, and the two that have other arguments."""

from typing import Any

import numpy as np

from ._arrays import Array, Operand, Shape, call, computed
from ._library import integer, lib


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating)


def _beside(other: Operand, name: str, value: Any) -> Operand:
    """An array, or a number in the dtype of `other`, which if an integer type must hold it."""
    if not _is_number(value):
        return Operand(name, value)
    if other.dtype == "int64" and isinstance(value, int | np.integer):
        return Operand(name, np.array(integer(name, value), np.int64))
    number = other.new(())
    call("tensor_set1d", number, 0, float(value))
    return number


def _pair(x: Any, y: Any) -> tuple[Operand, Operand, Operand]:
    """Both operands, and the one whose kind and dtype the result has."""
    if _is_number(x) and not _is_number(y):
        second = Operand("y", y)
        return _beside(second, "x", x), second, second
    first = Operand("x", x)
    return first, _beside(first, "y", y), first


def _broadcast(*operands: Operand) -> Shape:
    shapes = {operand.shape for operand in operands}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*(operand.shape for operand in operands))


def unary(function: str, x: Any, out: Any, *numbers: float) -> Any:
    source = Operand("x", x)
    return computed(function, source.output(out, source.shape), source, *numbers)


def binary(function: str, x: Any, y: Any, out: Any) -> Any:
    is_double = _is_number(y) and (isinstance(y, float | np.floating) or abs(int(y)) <= 1 << 53)
    if is_double and hasattr(lib, f"{function}_scalar"):
        return unary(f"{function}_scalar", x, out, float(y))
    first, second, model = _pair(x, y)
    return computed(function, model.output(out, _broadcast(first, second)), first, second)


def where(mask: Array, x: Array | float, y: Array | float, *, out: Array | None = None) -> Array:
    """`x` where `mask` is not 0, else `y`. All three broadcast. `mask` is bool, uint8, or has the dtype of `x`."""
    chooser = Operand("mask", mask)
    if _is_number(x) and _is_number(y):
        model = chooser.new((), "float64") if chooser.dtype in ("bool", "uint8") else chooser
        first, second = _beside(model, "x", x), _beside(model, "y", y)
    else:
        first, second, model = _pair(x, y)
    return computed("tensor_where", model.output(out, _broadcast(chooser, first, second)), chooser, first, second)


def clamp(x: Array, low: float = -np.inf, high: float = np.inf, *, out: Array | None = None) -> Array:
    """`x`, raised to `low` or lowered to `high`. NaN stays."""
    return unary("tensor_clamp", x, out, low, high)
