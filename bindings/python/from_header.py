"""Writes the modules that ndpool.h gives: its declarations for cffi, and the elementwise functions."""

import re
import sys
from pathlib import Path

import cffi

ELEMENTWISE = re.compile(
    r"((?:// .*\n)+)ndpool_status tensor_(\w+)"
    r"\(struct ndpool_state \*state, ndpool_tensor \*out, const ndpool_tensor \*x(, const ndpool_tensor \*y)?\);"
)
PREAMBLE = '''"""The elementwise functions. Generated from ndpool.h."""

from typing import overload

from ._arrays import Array
from ._math import binary, unary
'''
UNARY = '''

def {name}(x: Array, *, out: Array | None = None) -> Array:
    """{comment}"""
    return unary("tensor_{name}", x, out)
'''
BINARY = '''

@overload
def {name}(x: Array, y: Array | float, *, out: Array | None = None) -> Array: ...
@overload
def {name}(x: float, y: Array, *, out: Array | None = None) -> Array: ...
def {name}(x: Array | float, y: Array | float, *, out: Array | None = None) -> Array:
    """{comment} Either may be a number."""
    return binary("tensor_{name}", x, y, out)
'''


def declarations(header: str) -> str:
    """The header without what needs a preprocessor."""
    header = re.sub(r"#ifdef __cplusplus.*?#endif.*?\n", "", header, flags=re.DOTALL)
    return re.sub(r"^#(?!define \w+ \d).*", "", header, flags=re.MULTILINE)


def elementwise(header: str) -> str:
    functions = ELEMENTWISE.findall(header)
    bodies = (
        (BINARY if second else UNARY).format(name=name, comment=" ".join(line[3:] for line in comment.splitlines()))
        for comment, name, second in functions
    )
    return f"{PREAMBLE}\n__all__ = {[name for _, name, _ in functions]}\n{''.join(bodies)}"


def write(header_path: Path, folder: Path) -> list[Path]:
    header, files = header_path.read_text("utf-8"), [folder / "_header.py", folder / "_elementwise.py"]
    builder = cffi.FFI()
    builder.cdef(declarations(header))
    builder.set_source("ndpool._header", None)
    builder.emit_python_code(str(files[0]))
    files[1].write_text(elementwise(header), "utf-8")
    return files


if __name__ == "__main__":
    write(*map(Path, sys.argv[1:]))
