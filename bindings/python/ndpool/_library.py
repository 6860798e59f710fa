"""The C library, its errors and its settings. cffi releases the GIL for each call."""

import operator
import os
import sys
from pathlib import Path
from typing import Any

from . import _header

_FILE = {"darwin": "libndpool.dylib", "win32": "ndpool.dll"}.get(sys.platform, "libndpool.so")

ffi: Any = _header.ffi
lib: Any = ffi.dlopen(os.path.abspath(os.environ.get("NDPOOL_LIB") or Path(__file__).with_name(_FILE)))

_EXCEPTIONS: dict[int, type[Exception]] = {
    lib.NDPOOL_ERROR_DTYPE: TypeError,
    lib.NDPOOL_ERROR_MEMORY: MemoryError,
    lib.NDPOOL_ERROR_FILE: OSError,
    lib.NDPOOL_ERROR_DEVICE: RuntimeError,
    lib.NDPOOL_ERROR_INTERNAL: RuntimeError,
}


def text(pointer: Any) -> str:
    return str(ffi.string(pointer), errors="replace")


def last_error() -> Exception:
    """With a NULL state the library keeps an error for each thread."""
    return _EXCEPTIONS.get(lib.ndpool_last_status(ffi.NULL), ValueError)(text(lib.ndpool_last_error(ffi.NULL)))


def integer(name: str, value: Any, bits: int = 64) -> int:
    """A whole number that fits a C integer."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise ValueError(f"{name} is {number}, which does not fit {bits} bits")
    return number


def integers(name: str, values: Any, bits: int = 64) -> list[int]:
    """A list from a sequence, or from one number."""
    return [integer(name, value, bits) for value in (values if is_sequence(values) else [values])]


def is_sequence(value: Any) -> bool:
    return isinstance(value, (tuple, list, range)) or getattr(value, "ndim", 0) > 0


def choice(name: str, value: str, options: dict[str, int]) -> int:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, options))}")
    return options[value]


def flags(**settings: bool) -> int:
    """The flags that are set, by their names in the header."""
    bits = 0
    for name, is_set in settings.items():
        if is_set:
            bits |= getattr(lib, f"NDPOOL_{name.upper()}")
    return bits


def set_threads(threads: int) -> None:
    """Sets the most threads that one call may use. 0 is automatic: NDPOOL_NUM_THREADS, or else every CPU."""
    if lib.ndpool_state_set_threads(ffi.NULL, integer("threads", threads, 32)):
        raise last_error()


def get_threads() -> int:
    """The most threads that one call may use."""
    return int(lib.ndpool_state_threads(ffi.NULL))


def isa() -> str:
    """The instruction set in use: "portable", "avx2", "avx512" or "neon"."""
    return text(lib.ndpool_isa())
