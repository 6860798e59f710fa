"""The C functions read the files that NumPy writes, and write files that NumPy reads."""

import os
import tempfile
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

from ndpool._arrays import Operand, call
from ndpool._library import ffi, last_error, lib


def load(path, dtype):
    handle = lib.tensor_load_npy(ffi.NULL, bytes(path))
    if not handle:
        raise last_error()
    handle = ffi.gc(handle, lib.tensor_release)
    out = np.empty(
        [lib.tensor_size(ffi.NULL, handle, a) for a in range(lib.tensor_n_dimension(ffi.NULL, handle))], dtype
    )
    call("tensor_copy", Operand("out", out, is_output=True), handle)
    return out


class Files(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / os.fsdecode(b"caf\xe9 1.npy")

    def test_each_dtype_order_and_version(self):
        rng = np.random.default_rng(0)
        for code in ["f2", "f4", "f8", "c8", "c16", "i1", "i2", "i4", "i8", "u1", "u2", "?"]:
            for shape, order, byte_order, version in (
                ((3, 4, 5), "C", "<", (1, 0)),
                ((2, 1, 7), "F", ">", (2, 0)),
                ((), "C", ">", (3, 0)),
                ((0, 3), "F", "<", (1, 0)),
                ((600, 1000), "F", ">", (1, 0)),
            ):
                values = rng.integers(0, 99, shape) * (1 + 2j if "c" in code else 1)
                x, native = np.array(values, byte_order + code, order=order), "u1" if code == "?" else code
                with open(self.path, "wb") as file:
                    np.lib.format.write_array(file, x, version)
                wanted = np.atleast_1d(x).astype(native)
                assert_array_equal(load(self.path, native), wanted, strict=True)
                call("tensor_save_npy", Operand("x", wanted), bytes(self.path))
                assert_array_equal(np.load(self.path), wanted, strict=True)

    def test_other_files_are_refused_by_name(self):
        many_fields = [(f"field{number}", "f4") for number in range(5000)]
        for x, error, words in (
            (np.array([{}]), TypeError, "object array"),
            (np.zeros(2, [("a", "f4"), ("é", [("b", "i1")])]), TypeError, "record array"),
            (np.zeros(2, many_fields), TypeError, "record array"),
            (np.array(["a"]), TypeError, "'<U1'"),
            (np.zeros(2, "u4"), TypeError, "'<u4'"),
            (np.zeros(2, "M8[ns]"), TypeError, "M8"),
            (np.zeros((1,) * 17), ValueError, "17 axes"),
        ):
            with open(self.path, "wb") as file:
                np.lib.format.write_array(file, x, (2, 0))
            self.assertRaisesRegex(error, words, load, self.path, "f8")
        with open(self.path, "wb") as file:
            np.savez(file, x=np.zeros(1))
        self.assertRaisesRegex(ValueError, "npz", load, self.path, "f8")
