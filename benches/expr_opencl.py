"""A device-to-device copy, straight through the OpenCL driver: the measure of a device's bandwidth."""

import contextlib
import ctypes
import ctypes.util
import functools
from collections.abc import Iterator
from typing import Any

import client
import harness

CL_DEVICE_TYPE_ALL, CL_DEVICE_NAME, CL_MEM_READ_WRITE = 0xFFFFFFFF, 0x102B, 1
MOST_IDS = 64


@functools.cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library("OpenCL"))


def call(name: str, *arguments: Any) -> None:
    status = client.invoke(getattr(driver(), name), ctypes.c_int32, *arguments)
    assert status == 0, f"{name} failed with {status}"


def create(name: str, *arguments: Any) -> int:
    handle = client.invoke(getattr(driver(), name), ctypes.c_void_p, *arguments, None)
    assert handle, f"{name} failed"
    return handle


def listed(name: str, *arguments: Any) -> list[int]:
    """The ids that a function lists. It fails where there are none."""
    ids = (ctypes.c_void_p * MOST_IDS)()
    client.invoke(getattr(driver(), name), ctypes.c_int32, *arguments, MOST_IDS, ids, None)
    return [each for each in ids if each]


def name_of(device: int) -> str:
    text = ctypes.create_string_buffer(1024)
    call("clGetDeviceInfo", device, CL_DEVICE_NAME, len(text), text, None)
    return text.value.decode().strip()


@contextlib.contextmanager
def copy_runner(name: str, size: int) -> Iterator[harness.Runner]:
    """Copies `size` bytes on the first device with this name."""
    devices = (d for p in listed("clGetPlatformIDs") for d in listed("clGetDeviceIDs", p, CL_DEVICE_TYPE_ALL))
    device = next(device for device in devices if name_of(device) == name)
    context = create("clCreateContext", None, 1, (ctypes.c_void_p * 1)(device), None, None)
    queue = create("clCreateCommandQueue", context, device, 0)
    source, target = (create("clCreateBuffer", context, CL_MEM_READ_WRITE, size, None) for _ in range(2))
    # Memory that was never written may all be one page.
    call("clEnqueueFillBuffer", queue, source, (ctypes.c_float * 1)(1), 4, 0, size, 0, None, None)

    def copy() -> None:
        call("clEnqueueCopyBuffer", queue, source, target, 0, 0, size, 0, None, None)
        call("clFinish", queue)

    yield harness.python_runner(copy)
    call("clReleaseMemObject", source)
    call("clReleaseMemObject", target)
    call("clReleaseCommandQueue", queue)
    call("clReleaseContext", context)
