"""Copies, fills and views beside the C library, NumPy and PyTorch. The first argument is the thread count."""

import ctypes
import sys
from collections.abc import Iterator

import numpy as np
import torch

import client
import harness

SECONDS_A_CASE = 1.2
LIBC = ctypes.CDLL(None)

# The name, the source's sizes and dtype, the order of its axes in the result, and the result's dtype.
REARRANGEMENTS = [
    ("transpose 4096 x 4096", (4096, 4096), "f4", (1, 0), "f4"),
    ("transpose 1000 x 1000", (1000, 1000), "f4", (1, 0), "f4"),
    ("transpose 2048 x 2048, float64", (2048, 2048), "f8", (1, 0), "f8"),
    ("transpose 4096 x 4096, uint8", (4096, 4096), "u1", (1, 0), "u1"),
    ("to channels-last, 8 x 64 x 112 x 112", (8, 64, 112, 112), "f4", (0, 2, 3, 1), "f4"),
    ("to channels-last, 1 x 512 x 14 x 14", (1, 512, 14, 14), "f4", (0, 2, 3, 1), "f4"),
    ("to channels-last, 8 x 3 x 224 x 224", (8, 3, 224, 224), "f4", (0, 2, 3, 1), "f4"),
    ("to channels-last, 8 x 6 x 224 x 224", (8, 6, 224, 224), "f4", (0, 2, 3, 1), "f4"),
    ("to channels-first, 8 x 112 x 112 x 64", (8, 112, 112, 64), "f4", (0, 3, 1, 2), "f4"),
    ("uint8 photo to float32 planes", (1080, 1920, 3), "u1", (2, 0, 1), "f4"),
    ("float32 to float16, 65536", (65536,), "f4", (0,), "f2"),
    ("float64 to float16, 65536", (65536,), "f8", (0,), "f2"),
    ("float32 to uint8, 65536", (65536,), "f4", (0,), "u1"),
    ("int32 to float64, 65536", (65536,), "i4", (0,), "f8"),
]


def numbers(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    array = harness.aligned(shape, dtype)
    array[...] = np.random.default_rng(0).integers(0, 250, shape, np.uint8)
    return array


def copy_runners(dst: np.ndarray, src: np.ndarray) -> dict[str, harness.Runner]:
    ours = harness.ndpool_runner("tensor_copy", None, client.Tensor(dst), client.Tensor(src))
    np.testing.assert_array_equal(dst, src.astype(dst.dtype))
    torch_dst, torch_src = torch.from_numpy(dst), torch.from_numpy(src)
    return {
        "ndpool": ours,
        "NumPy": harness.python_runner(lambda: np.copyto(dst, src, casting="unsafe")),
        "PyTorch": harness.python_runner(lambda: torch_dst.copy_(torch_src)),
    }


def fill_runners(dst: np.ndarray, value: float) -> dict[str, harness.Runner]:
    ours = harness.ndpool_runner("tensor_fill", None, client.Tensor(dst), value)
    np.testing.assert_array_equal(dst, value)
    torch_dst = torch.from_numpy(dst)
    return {
        "ndpool": ours,
        "NumPy": harness.python_runner(lambda: dst.fill(value)),
        "PyTorch": harness.python_runner(lambda: torch_dst.fill_(value)),
    }


def contiguous_rows(threads: int) -> Iterator[list[object]]:
    for name, count in (("16 KiB", 1 << 12), ("256 KiB", 1 << 16), ("4 MiB", 1 << 20), ("64 MiB", 1 << 24)):
        dst, src = harness.aligned((count,), "f4"), numbers((count,), "f4")
        memcpy = harness.c_runner(LIBC.memcpy, dst, src, dst.nbytes)
        memset = harness.c_runner(LIBC.memset, dst, 1, dst.nbytes)
        for job, runners, libc in (("copy", copy_runners(dst, src), memcpy), ("fill", fill_runners(dst, 1.5), memset)):
            times = harness.best_times({**runners, "libc": libc}, SECONDS_A_CASE, threads > 1)
            yield [f"{job} {name}", *map(harness.duration, times.values()), times["ndpool"] / times["libc"]]


def rearranged_rows(threads: int) -> Iterator[list[object]]:
    for name, shape, dtype, order, result_dtype in REARRANGEMENTS:
        src = numbers(shape, dtype).transpose(order)
        runners = copy_runners(harness.aligned(src.shape, result_dtype), src)
        times = harness.best_times(runners, SECONDS_A_CASE, threads > 1)
        yield [name, *map(harness.duration, times.values()), min(times["NumPy"], times["PyTorch"]) / times["ndpool"]]


def view_rows() -> Iterator[list[object]]:
    array = numbers((64, 64), "f4")
    tensor, torch_tensor = client.Tensor(array), torch.from_numpy(array)
    functions = (client.library.tensor_new_narrow, client.library.tensor_release)
    addresses = [ctypes.cast(function, ctypes.c_void_p).value for function in functions]
    runners = {
        "ndpool": harness.c_runner(harness.compiled("copy_view.c").narrow_and_free, *addresses, tensor),
        "NumPy": harness.python_runner(lambda: array[8:24]),
        "PyTorch": harness.python_runner(lambda: torch_tensor.narrow(0, 8, 16)),
    }
    yield ["narrow and free", *map(harness.duration, harness.best_times(runners, SECONDS_A_CASE).values())]


def main() -> None:
    threads = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    client.set_threads(threads)
    torch.set_num_threads(threads)
    where = f"{harness.machine()}, {threads} thread{'s' * (threads > 1)}"
    columns = ["case", "ndpool", "NumPy", "PyTorch"]
    header = [*columns, "memcpy or memset", "ours / libc's"]
    harness.print_table(f"Contiguous float32 ({where})", header, contiguous_rows(threads))
    header = [*columns, "faster peer / ours"]
    harness.print_table(f"Rearranging and converting ({where})", header, rearranged_rows(threads), 40)
    harness.print_table("Views (the peers' times include Python's call)", columns, view_rows())


if __name__ == "__main__":
    main()
