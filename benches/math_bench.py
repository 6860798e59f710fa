"""Times the elementwise functions on one thread beside SLEEF, libmvec, MKL, NumPy and PyTorch, as Markdown tables."""

import argparse
import ctypes
import platform
from collections.abc import Iterator, Sequence
from statistics import geometric_mean
from typing import Any

import numpy as np
import torch

import client
from harness import (
    PEERS_PREFIX,
    Runner,
    aligned,
    best_times,
    c_runner,
    compiled,
    duration,
    machine,
    ndpool_runner,
    print_table,
    python_runner,
)

COUNT = 32768
GENERATOR = np.random.default_rng(0)

# The interval that each operand is drawn from.
WORKLOADS: dict[str, Sequence[tuple[float, float]]] = {
    **dict.fromkeys(["exp", "exp2", "atan"], ((-20, 20),)),
    **dict.fromkeys(["exp10", "sinh", "cosh"], ((-10, 10),)),
    **dict.fromkeys(["expm1", "tanh"], ((-5, 5),)),
    **dict.fromkeys(["log", "log2", "log10"], ((0.001, 1000),)),
    **dict.fromkeys(["sin", "cos", "tan", "sinpi", "asinh"], ((-100, 100),)),
    **dict.fromkeys(["asin", "acos"], ((-1, 1),)),
    **dict.fromkeys(["sigmoid", "softplus"], ((-15, 15),)),
    "log1p": [(-0.9, 100)],
    "acosh": [(1, 100)],
    "atanh": [(-0.99, 0.99)],
    "erf": [(-4, 4)],
    "erfc": [(-4, 8)],
    "cbrt": [(-1000, 1000)],
    "pow": [(0.01, 20), (-5, 5)],
    "atan2": [(-10, 10), (-10, 10)],
    "hypot": [(-100, 100), (-100, 100)],
    "fmod": [(-1000, 1000), (0.1, 10)],
}

# The sizes of x and of y.
ADDITIONS = [
    ((64,), (64,)),
    ((1 << 15,), (1 << 15,)),
    ((1 << 24,), (1 << 24,)),
    ((512, 64), (64,)),
    ((1 << 14, 1000), (1000,)),
    ((1 << 17, 100), (100,)),
    ((1 << 22, 3), (3,)),
    ((1 << 14, 1000), (1 << 14, 1)),
]

LOOPS = compiled("math_peers.c", f"-I{client.ROOT}/include", client.library._name, "-lm")
VECTOR_BYTES = ctypes.c_int.in_dll(LOOPS, "vector_bytes").value
SLEEF = ctypes.CDLL(f"{PEERS_PREFIX}/lib/libsleef.so")
IS_X86 = platform.machine() == "x86_64"
LIBMVEC = ctypes.CDLL("libmvec.so.1") if IS_X86 else None
MKL = ctypes.CDLL(f"{PEERS_PREFIX}/lib/libmkl_rt.so") if IS_X86 else None
MKL_MODES = {"MKL HA": 2, "MKL LA": 1}


def peers(name: str, out: np.ndarray, operands: list[np.ndarray]) -> Iterator[tuple[str, Runner]]:
    """Every peer that has the function, set to write `out`."""
    is_single, lanes = out.itemsize == 4, VECTOR_BYTES // out.itemsize
    sleef_set = {64: "avx512f", 32: "avx2"}.get(VECTOR_BYTES, "")
    sleef_name = f"Sleef_{name}{'f' if is_single else 'd'}{lanes}"
    libmvec_set = {64: "e", 32: "d", 16: "b"}[VECTOR_BYTES]
    vector_functions = {
        **{
            f"SLEEF {ulp}".strip(): (SLEEF, f"{sleef_name}_{ulp}{sleef_set}")
            for ulp in ("", "u05", "u10", "u15", "u35")
        },
        "libmvec": (LIBMVEC, f"_ZGV{libmvec_set}N{lanes}{'v' * len(operands)}_{name}{'f' * is_single}"),
    }
    for label, (library, symbol) in vector_functions.items():
        if function := getattr(library, symbol, None):
            address = ctypes.cast(function, ctypes.c_void_p).value
            yield label, c_runner(LOOPS.map_vectors, address, out, *[*operands, None][:2], out.nbytes)
    mkl_name = "Ln" if name == "log" else name.capitalize()
    if function := getattr(MKL, f"vm{'s' if is_single else 'd'}{mkl_name}", None):
        for label, mode in MKL_MODES.items():
            yield label, c_runner(function, out.size, *operands, out, mode)
    if numpy_function := getattr(np, name, None):
        yield "NumPy", python_runner(lambda: numpy_function(*operands, out=out))
    tensors, target = [torch.from_numpy(operand) for operand in operands], torch.from_numpy(out)
    if torch_function := torch.nn.functional.softplus if name == "softplus" else getattr(torch, name, None):
        yield "PyTorch", python_runner(lambda: torch_function(*tensors, out=target))


def drawn(shape: Sequence[int], dtype: Any, interval: tuple[float, float]) -> np.ndarray:
    values = aligned(shape, dtype)
    values[...] = GENERATOR.uniform(*interval, shape)
    return values


def function_row(name: str, dtype: Any, seconds: float) -> list[Any]:
    operands, out = [drawn([COUNT], dtype, interval) for interval in WORKLOADS[name]], aligned([COUNT], dtype)
    runners = {"ndpool": ndpool_runner(f"tensor_{name}", None, *map(client.Tensor, [out, *operands]))}
    runners.update(peers(name, out, operands))

    want, text = np.empty(COUNT, np.longdouble), ctypes.create_string_buffer(name.encode())
    client.invoke(LOOPS.reference, None, text, want, operands[0].astype(float), operands[-1].astype(float), COUNT)
    ulp = np.ldexp(np.longdouble(1), np.frexp(want)[1] - 1 - np.finfo(dtype).nmant)
    errors = {}
    for label, run in runners.items():
        out.fill(np.nan)
        run(1)
        errors[label] = float(np.max(np.abs(out - want) / ulp))
    if not errors["ndpool"] <= 2:
        raise SystemExit(f"{name} is off by {errors['ndpool']} ULP")

    times = {label: time / COUNT * 1e9 for label, time in best_times(runners, seconds).items()}
    own = times.pop("ndpool")
    fastest = min(times, key=times.__getitem__)
    accurate = min((label for label in times if errors[label] <= 1), key=times.__getitem__, default=fastest)
    cells = ([f"{label}, {errors[label]:.1f} ULP", times[label] / own] for label in (accurate, fastest))
    return [name, own, *(cell for pair in cells for cell in pair)]


def function_rows(names: Sequence[str], dtype: Any, seconds: float) -> Iterator[list[Any]]:
    rows = []
    for name in names:
        rows.append(function_row(name, dtype, seconds))
        yield rows[-1]
    own, accurate, fastest = ([row[column] for row in rows] for column in (1, 3, 5))
    yield ["geometric mean", geometric_mean(own), "", geometric_mean(accurate), "", geometric_mean(fastest)]
    yield ["worst", max(own), "", min(accurate), "", min(fastest)]


def addition_row(x_sizes: Sequence[int], y_sizes: Sequence[int], seconds: float) -> list[Any]:
    x, y, out = (drawn(sizes, np.float32, (-1, 1)) for sizes in (x_sizes, y_sizes, x_sizes))
    runners = {
        "ndpool": ndpool_runner("tensor_add", None, *map(client.Tensor, (out, x, y))),
        "limit": c_runner(LOOPS.stream, out, x, y if y.size == x.size else None, out.nbytes),
        "NumPy": python_runner(lambda: np.add(x, y, out=out)),
    }
    if not np.array_equal(out, x + y):
        raise SystemExit(f"the sum of {x_sizes} and {y_sizes} is wrong")
    own, limit, numpy = best_times(runners, seconds).values()
    return [f"{list(x_sizes)} + {list(y_sizes)}", duration(own), own / limit, numpy / own]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FUNCTION", help=f"add, or some of: {' '.join(sorted(WORKLOADS))}")
    parser.add_argument("--seconds", type=float, default=0.3, help="the time to spend on a row (default: 0.3)")
    given = parser.parse_args()
    if unknown := {*given.names} - {*WORKLOADS, "add"}:
        parser.error(f"no such function: {', '.join(sorted(unknown))}")
    client.set_threads(1)
    torch.set_num_threads(1)
    if MKL:
        MKL.MKL_Set_Num_Threads(1)

    print(machine())
    if names := [name for name in given.names or sorted(WORKLOADS) if name != "add"]:
        header = ["function", "ns a value", "fastest within 1 ULP", "speed-up", "fastest of any accuracy", "speed-up"]
        for dtype in ("float32", "float64"):
            print_table(dtype, header, function_rows(names, dtype, given.seconds))
    if not given.names or "add" in given.names:
        rows = (addition_row(*sizes, given.seconds) for sizes in ADDITIONS)
        print_table("float32 addition", ["sizes", "time", "over the limit", "speed-up on NumPy"], rows)


if __name__ == "__main__":
    main()
