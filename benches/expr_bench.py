"""Fused expressions beside the eager calls, NumPy, numexpr and PyTorch, and each OpenCL device beside its own copy."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numexpr
import numpy as np
import torch

import client
import harness
from expr_opencl import copy_runner

LARGE = 1 << 24
SECONDS_A_ROW = 2.0
PEERS = ("NumPy", "numexpr", "PyTorch")


@dataclass
class Case:
    """`formula` is in x, y and the constants a and b, in the syntax that Python and numexpr share."""

    name: str
    formula: str
    x_shape: tuple[int, ...]
    y_shape: tuple[int, ...]


EIGHT_STEPS = "((x + y) * (x - y) + a) * x - y * b + x"
CASES = (
    Case("8 arithmetic steps, 2^24", EIGHT_STEPS, (LARGE,), (LARGE,)),
    Case("8 arithmetic steps, 2^16", EIGHT_STEPS, (1 << 16,), (1 << 16,)),
    Case("8 arithmetic steps, 2^8", EIGHT_STEPS, (1 << 8,), (1 << 8,)),
    Case("exp and tanh, 2^22", "exp(x * a) * tanh(y) + x", (1 << 22,), (1 << 22,)),
    Case("3 channels, last", "(x - y) * a + b", (32, 224, 224, 3), (3,)),
    Case("64 channels, first", "(x - y) * a + b", (32, 64, 56, 56), (64, 1, 1)),
)
REDUCTIONS = (((LARGE,), 0), ((4096, 768), 1), ((4096, 768), 0), ((1 << 20, 3), 1))
CONSTANTS = {"a": 0.5, "b": 1.25}


class Lazy:
    """An ndpool_expr with Python's operators."""

    def __init__(self, builder: str, *arguments: Any) -> None:
        handles = (argument.handle if isinstance(argument, Lazy) else argument for argument in arguments)
        self.handle: int = client.new(f"ndpool_expr_{builder}", None, *handles)

    def __del__(self) -> None:
        client.call("ndpool_expr_free", None, self.handle)

    def step(self, name: str, other: "Lazy | float") -> "Lazy":
        return Lazy(name if isinstance(other, Lazy) else f"{name}_scalar", self, other)

    def __add__(self, other: "Lazy | float") -> "Lazy":
        return self.step("add", other)

    def __sub__(self, other: "Lazy | float") -> "Lazy":
        return self.step("sub", other)

    def __mul__(self, other: "Lazy | float") -> "Lazy":
        return self.step("mul", other)


def bound(formula: str, x: Any, y: Any, function: Callable[[str], Any]) -> Callable[[], Any]:
    """The formula on one library's operands. `function` gives that library's function of a name."""
    code, names = compile(formula, "formula", "eval"), {name: function(name) for name in ("exp", "tanh")}
    names |= {"x": x, "y": y, **CONSTANTS}
    return lambda: eval(code, names)


def lazy(formula: str, x: Lazy, y: Lazy) -> Lazy:
    return bound(formula, x, y, lambda name: lambda operand: Lazy(name, operand))()


def operand(shape: Sequence[int], seed: int) -> client.Tensor:
    array = harness.aligned(shape, np.float32)
    np.random.default_rng(seed).random(dtype=np.float32, out=array)
    return client.Tensor(array)


def cpu_row(case: Case, threads: int) -> list[object]:
    x, y, out = operand(case.x_shape, 0), operand(case.y_shape, 1), operand(case.x_shape, 2)
    fused = lazy(case.formula, Lazy("of_tensor", x), Lazy("of_tensor", y))
    names = {"x": x.array, "y": y.array, **{name: np.float32(value) for name, value in CONSTANTS.items()}}
    peers = {
        "NumPy": bound(case.formula, x.array, y.array, lambda name: getattr(np, name)),
        "numexpr": lambda: numexpr.evaluate(case.formula, names, out=out.array),
        "PyTorch": bound(
            case.formula, torch.from_numpy(x.array), torch.from_numpy(y.array), lambda name: getattr(torch, name)
        ),
    }
    runners = {
        "add": harness.ndpool_runner("tensor_add", None, out, x, y),
        "fused": harness.ndpool_runner("ndpool_expr_to_tensor", None, out, fused.handle),
    }
    ours = out.array.copy()
    for name, peer in peers.items():
        assert np.allclose(np.asarray(peer()), ours, atol=1e-5), f"{name} disagrees on {case.name}"
        runners[name] = harness.python_runner(peer)
    times = harness.best_times(runners, SECONDS_A_ROW, threaded=threads > 1)
    fastest = min(times[name] for name in PEERS)
    durations = (harness.duration(times[name]) for name in ("fused", *PEERS))
    return [case.name, *durations, fastest / times["fused"], times["fused"] / times["add"]]


def reduction_row(sizes: tuple[int, ...], axis: int, threads: int) -> list[object]:
    """`sum(sqr(x - y))` along one axis."""
    x, y, along = operand(sizes, 0), operand(sizes, 1), (1, np.array([axis], np.intc), 0)
    out = operand([size for number, size in enumerate(sizes) if number != axis] or [1], 2)
    fused = Lazy("sum", Lazy("sqr", Lazy("of_tensor", x) - Lazy("of_tensor", y)), *along)
    a, b = torch.from_numpy(x.array), torch.from_numpy(y.array)
    peers: dict[str, Callable[[], Any]] = {
        "NumPy": lambda: np.square(x.array - y.array).sum(axis),
        "PyTorch": lambda: torch.square(a - b).sum(axis),
    }
    runners = {
        "sum": harness.ndpool_runner("tensor_sum", None, out, x, *along),
        "fused": harness.ndpool_runner("ndpool_expr_to_tensor", None, out, fused.handle),
    }
    for name, peer in peers.items():
        assert np.allclose(np.asarray(peer()), out.array, rtol=1e-3), f"{name} disagrees on {sizes}"
        runners[name] = harness.python_runner(peer)
    times = harness.best_times(runners, SECONDS_A_ROW / 2, threaded=threads > 1)
    durations = (harness.duration(times[name]) for name in ("fused", *peers))
    fastest = min(times[name] for name in peers)
    return [f"{list(sizes)}, axis {axis}", *durations, fastest / times["fused"], times["fused"] / times["sum"]]


def device_rows() -> Iterator[list[object]]:
    """The leaves and the result stay on the device. A copy moves two arrays' worth of bytes, and the chain three."""
    x, y, out = (operand((LARGE,), seed) for seed in range(3))
    wanted = bound(EIGHT_STEPS, x.array, y.array, lambda name: getattr(np, name))()
    for device in range(1, client.library.ndpool_device_count()):
        name = client.text("ndpool_device_name", device)
        client.call("ndpool_state_set_device", None, device)
        fused = lazy(EIGHT_STEPS, Lazy("eval", Lazy("of_tensor", x)), Lazy("eval", Lazy("of_tensor", y)))
        client.call("ndpool_expr_to_tensor", None, out, fused.handle)
        assert np.allclose(out.array, wanted, atol=1e-5), f"{name} disagrees"
        with copy_runner(name, out.array.nbytes) as copy:
            runners = {"copy": copy, "fused": harness.python_runner(functools.partial(Lazy, "eval", fused))}
            times = harness.best_times(runners, SECONDS_A_ROW)
        fused_rate, copy_rate = (n * out.array.nbytes / times[key] / 1e9 for n, key in ((3, "fused"), (2, "copy")))
        yield [name, harness.duration(times["fused"]), fused_rate, copy_rate, f"{fused_rate / copy_rate:.0%}"]


def main() -> None:
    for threads in sorted({1, os.process_cpu_count() or 1}):
        client.set_threads(threads)
        numexpr.set_num_threads(threads)
        torch.set_num_threads(threads)
        header = ["float32", "ndpool", *PEERS, "best peer / ndpool", "ndpool / one eager add"]
        title = f"Fused expressions, {threads} thread{'s' * (threads > 1)} ({harness.machine()})"
        harness.print_table(title, header, (cpu_row(case, threads) for case in CASES))
        header = ["float32", "ndpool", "NumPy", "PyTorch", "best peer / ndpool", "ndpool / one eager sum"]
        rows = (reduction_row(sizes, axis, threads) for sizes, axis in REDUCTIONS)
        harness.print_table("sum(sqr(x - y))", header, rows)
    header = ["device", "time", "GB/s", "copy's GB/s", "share of the copy's"]
    harness.print_table("8 arithmetic steps over 2^24 floats, on each OpenCL device", header, device_rows())


if __name__ == "__main__":
    main()
