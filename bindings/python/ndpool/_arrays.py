"""NumPy arrays and PyTorch tensors as the library's operands, with no copy."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._library import ffi, last_error, lib

if TYPE_CHECKING:
    import torch

Array = TypeVar("Array", NDArray[Any], "torch.Tensor")
Shape = tuple[int, ...]

# By the names that NumPy and PyTorch share. Ours name a complex type after its parts.
_REAL = "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16"
_CODES: dict[str, int] = {name: getattr(lib, f"NDPOOL_{name.upper()}") for name in _REAL.split()}
_CODES |= {"complex64": lib.NDPOOL_COMPLEX32, "complex128": lib.NDPOOL_COMPLEX64, "bool": lib.NDPOOL_UINT8}
# NumPy's flags for C order and for alignment.
_PLAIN = 0x1 | 0x100
_NULL = ffi.NULL
# Asking a dtype for its name takes longer than a small call.
_NAMES: dict[Any, str] = {}


def _is_torch(value: Any) -> bool:
    """PyTorch is never imported here: a program that has a tensor has done that."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


class Operand:
    """An array whose memory the library can view. `given` is the caller's own, of which `array` may be a copy."""

    __slots__ = ("array", "dtype", "given", "is_output", "is_plain", "is_torch", "shape")

    def __init__(self, name: str, given: Any, is_output: bool = False) -> None:
        self.given, self.is_output = given, is_output
        # The usual array needs no further look, which small calls notice.
        self.is_plain = type(given) is np.ndarray and given.dtype.isbuiltin == 1 and given.flags.num & _PLAIN == _PLAIN
        self.is_torch = not self.is_plain and _is_torch(given)
        self.array = given if self.is_plain else (_viewable_tensor if self.is_torch else _viewable_array)(name, given)
        self.shape: Shape = tuple(self.array.shape)
        dtype = self.array.dtype
        self.dtype = _NAMES.get(dtype) or _NAMES.setdefault(dtype, str(dtype).removeprefix("torch."))
        if self.dtype not in _CODES:
            raise TypeError(f"{name} is {self.dtype}, but must be one of {', '.join(_CODES)}")

    def strides(self) -> Sequence[int]:
        """In elements."""
        if self.is_torch:
            return tuple(self.array.stride())
        return [stride // self.array.itemsize for stride in self.array.strides]

    def new_handle(self) -> Any:
        # With no axes an array has one element, but a tensor of the library's has none.
        sizes = self.shape or (1,)
        if self.is_plain:
            address, strides = ffi.from_buffer(self.array), _NULL
        else:
            address = ffi.cast("void *", self.array.data_ptr() if self.is_torch else self.array.ctypes.data)
            strides = self.strides() or (1,)
        make = lib.tensor_new_with_data if self.is_output else lib.tensor_new_with_const_data
        handle = make(_NULL, _CODES[self.dtype], address, len(sizes), sizes, strides, _NULL, _NULL)
        if not handle:
            raise last_error()
        return handle

    def new(self, shape: Shape, dtype: str | None = None) -> "Operand":
        """An output of the same kind. With as many axes, it has them in the same order in memory."""
        dtype = dtype or ("uint8" if self.dtype == "bool" else None)
        if self.is_plain:
            return Operand("out", np.empty(shape, dtype or self.array.dtype), is_output=True)
        order = list(range(len(shape)))
        if len(shape) == len(self.shape) and 0 not in (strides := self.strides()):
            order.sort(key=lambda axis: -strides[axis])
        if self.is_torch:
            torch = sys.modules["torch"]
            try:
                # It raises a TypeError for a size that overflows.
                array = torch.empty_permuted(shape, order, dtype=getattr(torch, dtype or self.dtype), device="cpu")
            except (RuntimeError, TypeError) as error:
                raise MemoryError(f"cannot allocate a tensor of the shape {shape}") from error
        else:
            array = np.empty([shape[axis] for axis in order], dtype or self.array.dtype).transpose(np.argsort(order))
        return Operand("out", array, is_output=True)

    def output(self, out: Any, shape: Shape, dtype: str | None = None, name: str = "out") -> "Operand":
        """The caller's `out`, which the library must not resize, or else a new one."""
        if out is None:
            return self.new(shape, dtype)
        if not isinstance(out, np.ndarray) and not _is_torch(out):
            raise TypeError(f"{name} is a {type(out).__name__}, but must be a NumPy array or a PyTorch tensor")
        operand = Operand(name, out, is_output=True)
        if operand.dtype == "bool":
            raise TypeError(f"{name} is bool, which only an input can be")
        if operand.shape != shape:
            raise ValueError(f"{name} has the shape {operand.shape}, but the result has {shape}")
        if not operand.is_torch and not out.flags.writeable:
            raise ValueError(f"{name} is read-only")
        return operand

    def finish(self) -> None:
        """After the library has written `array`."""
        if self.array is not self.given:
            self.given[...] = self.array
        elif self.is_torch and not self.array.is_inference():
            sys.modules["torch"].autograd.graph.increment_version(self.array)


def _viewable_array(name: str, given: Any) -> Any:
    # A subclass may mean something else by its elements, but numpy.ma is slow to import.
    if type(given) is not np.ndarray and isinstance(given, np.ndarray) and isinstance(given, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, whose mask would be lost: use its filled(nan) and skip_nan=True")
    array = given if isinstance(given, np.ndarray) else np.asarray(given)
    steps_oddly = any(stride < 0 or stride % (array.itemsize or 1) for stride in array.strides)
    if steps_oddly or not array.dtype.isnative or not array.flags.aligned:
        return array.astype(array.dtype.newbyteorder("="))
    return array


def _viewable_tensor(name: str, given: Any) -> Any:
    torch = sys.modules["torch"]
    if given.device.type != "cpu" or given.layout != torch.strided or given.is_nested:
        raise TypeError(f"{name} is a {given.layout} tensor on {given.device}, but must be a dense one on the CPU")
    if given.requires_grad and torch.is_grad_enabled():
        raise TypeError(f"{name} requires a gradient, which would be lost: use its detach(), or torch.no_grad()")
    return given.resolve_conj().resolve_neg()


def call(function: str, *arguments: Any) -> None:
    """Calls a C function with a NULL state. An operand goes as a handle, and None as NULL."""
    words, handles, outputs = [], [], []
    try:
        for argument in arguments:
            if type(argument) is Operand:
                if argument.is_output:
                    outputs.append(argument)
                argument = argument.new_handle()
                handles.append(argument)
            words.append(_NULL if argument is None else argument)
        if getattr(lib, function)(_NULL, *words):
            raise last_error()
    finally:
        for handle in handles:
            lib.tensor_release(handle)
    for output in outputs:
        output.finish()


def computed(function: str, out: Operand, *arguments: Any) -> Any:
    """Calls a C function whose first argument is its output, and returns that array."""
    call(function, out, *arguments)
    return out.given


def optional(name: str, given: Any) -> Operand | None:
    return None if given is None else Operand(name, given)


def output_pair(out: Any) -> tuple[Any, Any]:
    """The caller's arrays for values and indices, if any."""
    if out is not None and not (isinstance(out, tuple) and len(out) == 2):
        raise TypeError(f"out is a {type(out).__name__}, but must be a pair (values, indices)")
    return out or (None, None)
