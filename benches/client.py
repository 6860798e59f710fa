"""ndpool through ctypes, for calls that are timed from C or that the package lacks. NDPOOL_LIB names another build."""

import ctypes
import os
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
library = ctypes.CDLL(os.path.abspath(os.environ.get("NDPOOL_LIB", ROOT / "target/release/libndpool.so")))

# In the order of ndpool_dtype. NumPy has no bfloat16, so two untyped bytes carry it.
DTYPES = [np.dtype(code) for code in ("f4", "f8", "c8", "c16", "i8", "i4", "i2", "i1", "u1", "f2", "V2", "u2")]
BFLOAT16 = np.dtype("V2")

CHANNELS_LAST, CHANNELS_FIRST = range(2)
EXPLICIT, SAME_UPPER, SAME_LOWER, ADAPTIVE = range(4)
SKIP_NAN, TRAILING = 16, 256
BORDERS = ("shrink", "constant", "nearest", "reflect", "mirror", "wrap")


class Refused(Exception):
    """The library refused a call; the text is its message."""


class Window(ctypes.Structure):
    """ndpool_window. Give the fields that have an entry for each axis as tuples."""

    _fields_ = (
        *((name, ctypes.c_int32) for name in ("rank", "layout", "mode", "flags")),
        *((name, ctypes.c_int64 * 3) for name in ("kernel", "stride", "dilation", "pad_begin", "pad_end", "output")),
        ("divisor", ctypes.c_int64),
        ("reserved", ctypes.c_int64 * 4),
    )


class Filter(ctypes.Structure):
    """ndpool_filter. Give `size` as a tuple."""

    _fields_ = (
        ("size", ctypes.c_int64 * 16),
        ("border", ctypes.c_int32),
        ("flags", ctypes.c_uint32),
        ("fill", ctypes.c_double),
        ("min_count", ctypes.c_int64),
        ("reserved", ctypes.c_int64 * 4),
    )


class Tensor:
    """A handle on an array's own memory."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self.handle = 0
        sizes, strides = np.array(array.shape, np.int64), np.array(array.strides, np.int64) // array.itemsize
        dtype = DTYPES.index(array.dtype)
        self.handle = new("tensor_new_with_data", None, dtype, array, array.ndim, sizes, strides, None, None)

    def __del__(self, release: Any = library.tensor_release) -> None:
        release(ctypes.c_void_p(self.handle))


def word(argument: Any) -> int:
    """An argument as it lies in an integer register: a handle, an array's or a struct's address, or an int."""
    if isinstance(argument, Tensor):
        return argument.handle
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data
    if isinstance(argument, ctypes.Structure | ctypes.Array):
        return ctypes.addressof(argument)
    return int(argument or 0)


def invoke(function: Any, result: Any, *arguments: Any) -> Any:
    """Calls a C function whose result has the ctypes type `result`. A float is passed as a double."""
    function.restype = result
    return function(*(ctypes.c_double(a) if isinstance(a, float) else ctypes.c_int64(word(a)) for a in arguments))


def text(name: str, *arguments: Any) -> str:
    """Calls an export that returns a string."""
    return invoke(getattr(library, name), ctypes.c_char_p, *arguments).decode()


def call(name: str, *arguments: Any) -> None:
    """Calls an export that returns a status, and raises unless that is NDPOOL_OK."""
    if invoke(getattr(library, name), ctypes.c_int32, *arguments) != 0:
        raise Refused(text("ndpool_last_error", None))


def new(name: str, *arguments: Any) -> int:
    """Calls an export that returns a pointer, and raises if that is NULL."""
    pointer = invoke(getattr(library, name), ctypes.c_void_p, *arguments)
    if pointer is None:
        raise Refused(text("ndpool_last_error", None))
    return pointer


def set_threads(threads: int) -> None:
    """Sets the thread count of the calls that have no state."""
    call("ndpool_state_set_threads", None, threads)
