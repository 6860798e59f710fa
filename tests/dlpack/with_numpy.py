"""DLPack between ndpool and NumPy, in both directions and with no copy."""

import ctypes
import unittest
import weakref

import numpy as np
from numpy.testing import assert_array_equal

import client

# By ndpool_dtype. NumPy has no bfloat16, which is 10.
DTYPES = dict(enumerate(("f4", "f8", "c8", "c16", "i8", "i4", "i2", "i1", "u1", "f2"))) | {11: "u2"}

# A capsule keeps the address of its name, so these must live as long as it does.
NAME, USED_NAME = (
    ctypes.create_string_buffer(b"dltensor_versioned"),
    ctypes.create_string_buffer(b"used_dltensor_versioned"),
)
PYTHON = ctypes.pythonapi
PYTHON.PyCapsule_GetPointer.restype = ctypes.c_void_p
PYTHON.PyCapsule_New.restype = ctypes.py_object


def imported(array):
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0)))
    handle = client.new("tensor_from_dlpack", None, PYTHON.PyCapsule_GetPointer(capsule, NAME))
    PYTHON.PyCapsule_SetName(capsule, USED_NAME)
    return handle


def exported(handle):
    class Producer:
        def __dlpack__(self, **_options):
            return PYTHON.PyCapsule_New(ctypes.c_void_p(client.new("tensor_to_dlpack", None, handle)), NAME, None)

    return np.from_dlpack(Producer())


def free(handle):
    client.call("tensor_free", None, handle)


class Exchange(unittest.TestCase):
    def test_numpy_to_ndpool(self):
        for dtype in DTYPES.values():
            array = np.arange(60).astype(dtype).reshape(3, 4, 5).transpose(2, 0, 1)[1:, :, ::2]
            handle, copy = imported(array), np.zeros(array.shape, np.complex128)
            client.call("tensor_copy", None, client.Tensor(copy), handle)
            assert_array_equal(copy, array)
            client.call("tensor_fill", None, handle, 99.0)
            assert_array_equal(array, 99)
            free(handle)

    def test_ndpool_to_numpy(self):
        for code, dtype in DTYPES.items():
            handle = client.new("tensor_new_with_size2d", None, code, 2, 3)
            client.call("tensor_copy", None, handle, client.Tensor(np.arange(6)))
            client.call("tensor_transpose", None, handle, None, 0, 1)
            array = exported(handle)
            self.assertEqual((array.dtype, array.ctypes.data), (dtype, client.new("tensor_data", None, handle)))
            free(handle)
            assert_array_equal(array, [[0, 3], [1, 4], [2, 5]])

    def test_each_side_lets_go(self):
        array = np.ones(4)
        alive, handle = weakref.ref(array), imported(array)
        del array
        self.assertIsNotNone(alive())
        free(handle)
        self.assertIsNone(alive())

        handle = client.new("tensor_new_with_size1d", None, 0, 4)
        array = exported(handle)
        self.assertRaisesRegex(client.Refused, "exported", client.call, "tensor_resize1d", None, handle, 99)
        del array
        client.call("tensor_resize1d", None, handle, 99)
        free(handle)

    def test_read_only_stays_so(self):
        array = np.ones(4)
        array.flags.writeable = False
        handle = imported(array)
        self.assertRaisesRegex(client.Refused, "read-only", client.call, "tensor_fill", None, handle, 0.0)
        self.assertFalse(exported(handle).flags.writeable)
        free(handle)

    def test_a_reversed_axis_of_one_element_comes_in(self):
        array = np.arange(6.0).reshape(2, 1, 3)[:, ::-1]
        self.assertLess(array.strides[1], 0)
        handle = imported(array)
        assert_array_equal(exported(handle), array)
        free(handle)

    def test_a_legacy_capsule_is_named(self):
        capsule = ctypes.py_object(np.ones(4).__dlpack__())
        legacy = PYTHON.PyCapsule_GetPointer(capsule, b"dltensor")
        self.assertRaisesRegex(client.Refused, "legacy DLManagedTensor", client.new, "tensor_from_dlpack", None, legacy)

    def test_what_ndpool_cannot_hold_is_refused(self):
        self.assertRaisesRegex(client.Refused, "negative stride", imported, np.ones(4)[::-1])
        self.assertRaisesRegex(client.Refused, "no dtype", imported, np.ones(4, bool))
        self.assertRaisesRegex(client.Refused, "no dtype", imported, np.ones(4, np.uint32))


if __name__ == "__main__":
    unittest.main()
