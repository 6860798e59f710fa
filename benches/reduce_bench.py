"""Reductions, softmax and norms beside PyTorch, NumPy and ONNX Runtime, on one thread. A shape is `OP SIZES AXES`."""

import argparse
import functools
import itertools
import math
import random
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper

import client
import harness
import ndpool

PEERS = ("PyTorch", "NumPy", "ORT")
K, EPSILON = 5, 1e-5
# The package adds about 10 µs to a call, which shows in a shorter one.
LEAST_SECONDS_FROM_PYTHON = 1e-3
WORKLOADS = {
    "total": "sum 4000000 0",
    "sums of rows": "sum 4096x384 1",
    "sums of columns": "sum 4096x384 0",
    "mean of tokens": "mean 32x128x384 1",
    "short rows": "mean 300000x3 1",
    "mean of pixels": "mean 480x640x3 0x1",
    "batch norm": "var 32x64x28x28 0x2x3",
    "variance of rows": "var 2048x768 1",
    "embedding norm": "norm 4096x384 1",
    "channel maximum": "max 8x56x56x64 3",
    "greedy token": "argmax 16x50257 1",
    "segmentation": "argmax 1x21x256x256 1",
    "attention": "softmax 12x256x256 2",
    "vocabulary": "softmax 8x50257 1",
    "class map": "softmax 1x21x128x128 1",
    "layer norm": "layer_norm 512x768 1",
    "top 5": "topk 64x1000 1",
    "tiny": "sum 8x16 1",
}
ALONG_ONE_AXIS = ("argmax", "softmax", "log_softmax", "topk", "layer_norm", "rms_norm")
OPERATIONS = ("sum", "mean", "max", "var", "norm", "logsumexp", *ALONG_ONE_AXIS)


@dataclass
class Job:
    op: str
    x: np.ndarray
    axes: tuple[int, ...]
    out: np.ndarray
    indices: np.ndarray
    weight: np.ndarray
    bias: np.ndarray


def filled(sizes: Sequence[int]) -> np.ndarray:
    array = harness.aligned(sizes, "f4")
    array[...] = np.random.default_rng(len(sizes)).standard_normal(sizes)
    return array


def job_of(shape: str) -> Job:
    op, *lists = shape.split()
    sizes, axes = (tuple(map(int, text.split("x"))) for text in lists)
    result = [size for axis, size in enumerate(sizes) if axis not in axes] or [1]
    if op in ALONG_ONE_AXIS[1:]:
        result = [K if op == "topk" and axis in axes else size for axis, size in enumerate(sizes)]
    out, indices = harness.aligned(result, "i8" if op == "argmax" else "f4"), harness.aligned(result, "i8")
    return Job(op, filled(sizes), axes, out, indices, filled(sizes[-1:]), filled(sizes[-1:]))


def random_shapes(seed: int, count: int) -> Iterator[str]:
    rng = random.Random(seed)
    for _ in range(count):
        op, total = rng.choice(OPERATIONS), 10 ** rng.uniform(4.5, 6.5)
        sizes = [round(2 ** rng.uniform(1.2, 9)) for _ in range(rng.randint(1, 2))]
        sizes.append(max(2, round(total / math.prod(sizes))))
        rng.shuffle(sizes)
        axes = sorted(rng.sample(range(len(sizes)), 1 if op in ALONG_ONE_AXIS else rng.randint(1, len(sizes) - 1)))
        axes = [len(sizes) - 1] if op.endswith("_norm") else axes
        sizes[axes[0]] = max(sizes[axes[0]], K if op == "topk" else 1)
        yield f"{op} {'x'.join(map(str, sizes))} {'x'.join(map(str, axes))}"


def swept_shapes() -> Iterator[str]:
    """About 200,000 elements each, so that the second cache holds them."""
    for op, side in itertools.product(OPERATIONS, (2, 3, 5, 7, 10, 16, 20, 33, 64, 100, 300, 1000)):
        other = 200_000 // side
        if side >= K or op != "topk":
            yield f"{op} {other}x{side} 1"
        if not op.endswith("_norm"):
            yield from (f"{op} {other}x{side} 0", *(f"{op} {other // rows}x{rows}x{side} 1" for rows in (K, 50)))
            if side >= K or op != "topk":
                yield f"{op} {side}x{other} 0"
        if op not in ALONG_ONE_AXIS:
            yield from (f"{op} {other // 5}x5x{side} 0x2", f"{op} {other // 100 + 1}x20x5x{side} 1x3")


def from_python(job: Job) -> harness.Runner:
    more = {"topk": (K, *job.axes), "layer_norm": (job.weight, job.bias), "rms_norm": (job.weight,)}
    arguments = more.get(job.op, job.axes if job.op in ALONG_ONE_AXIS else (job.axes,))
    is_total = len(job.axes) == job.x.ndim and job.op not in ALONG_ONE_AXIS[1:]
    out = (job.out, job.indices) if job.op == "topk" else job.out.reshape(()) if is_total else job.out
    call = functools.partial(getattr(ndpool, job.op), job.x, *arguments, out=out)
    call()
    return harness.python_runner(call)


def from_c(job: Job) -> harness.Runner:
    out, x, indices, weight, bias = map(client.Tensor, (job.out, job.x, job.indices, job.weight, job.bias))
    along = len(job.axes), np.array(job.axes, np.intc), 0
    arguments: dict[str, tuple[Any, ...]] = {
        "norm": (x, *along, 2.0),
        "argmax": (x, job.axes[0], 0),
        "softmax": (x, job.axes[0]),
        "log_softmax": (x, job.axes[0]),
        "topk": (indices, x, job.axes[0], K),
        "layer_norm": (x, 1, weight, bias, EPSILON),
        "rms_norm": (x, 1, weight, EPSILON),
    }
    return harness.ndpool_runner(f"tensor_{job.op}", None, out, *arguments.get(job.op, (x, *along)))


def pytorch(job: Job) -> Callable[[], Any]:
    x, weight, bias, indices = map(torch.from_numpy, (job.x, job.weight, job.bias, job.indices))
    axes, axis = job.axes, job.axes[0]
    out = torch.from_numpy(job.out if len(axes) < x.ndim or job.op in ALONG_ONE_AXIS[1:] else job.out.reshape(()))
    calls: dict[str, Callable[[], Any]] = {
        "sum": lambda: torch.sum(x, axes, out=out),
        "mean": lambda: torch.mean(x, axes, out=out),
        "max": lambda: torch.amax(x, axes, out=out),
        "var": lambda: torch.var(x, axes, correction=0, out=out),
        "norm": lambda: torch.linalg.vector_norm(x, 2, axes, out=out),
        "logsumexp": lambda: torch.logsumexp(x, axes, out=out),
        "argmax": lambda: torch.argmax(x, axis, out=out),
        "softmax": lambda: torch.softmax(x, axis, out=out),
        "log_softmax": lambda: torch.log_softmax(x, axis, out=out),
        "topk": lambda: torch.topk(x, K, axis, out=(out, indices))[0],
        "layer_norm": lambda: torch.layer_norm(x, weight.shape, weight, bias, EPSILON),
        "rms_norm": lambda: torch.rms_norm(x, weight.shape, weight, EPSILON),
    }
    return calls[job.op]


def numpy(job: Job) -> Callable[[], Any] | None:
    x, axes = job.x, job.axes
    out = job.out if len(axes) < x.ndim else job.out.reshape(())
    calls: dict[str, Callable[[], Any]] = {
        "sum": lambda: np.add.reduce(x, axes, out=out),
        "mean": lambda: x.mean(axes, out=out),
        "max": lambda: np.maximum.reduce(x, axes, out=out),
        "var": lambda: x.var(axes, out=out),
        "argmax": lambda: x.argmax(axes[0], out=out),
    }
    return calls.get(job.op)


def ort(job: Job) -> Callable[[], Any] | None:
    reductions = {"sum": "Sum", "mean": "Mean", "max": "Max", "norm": "L2", "logsumexp": "LogSumExp"}
    along, outputs = {"axis": job.axes[0]}, {"y": job.out} | ({"indices": job.indices} if job.op == "topk" else {})
    nodes: dict[str, tuple[str, list[str], dict[str, Any]]] = {
        "argmax": ("ArgMax", [], along | {"keepdims": 0}),
        "softmax": ("Softmax", [], along),
        "log_softmax": ("LogSoftmax", [], along),
        "topk": ("TopK", ["k"], along),
        "layer_norm": ("LayerNormalization", ["weight", "bias"], {"epsilon": EPSILON}),
        "rms_norm": ("RMSNormalization", ["weight"], {"epsilon": EPSILON}),
    }
    nodes |= {op: (f"Reduce{name}", ["axes"], {"keepdims": 0}) for op, name in reductions.items()}
    if job.op not in nodes:
        return None
    name, inputs, attributes = nodes[job.op]
    constants = {"k": np.array([K]), "axes": np.array(job.axes), "weight": job.weight, "bias": job.bias}
    graph = helper.make_graph(
        [helper.make_node(name, ["x", *inputs], list(outputs), **attributes)],
        job.op,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, job.x.shape)],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(constants[name], name) for name in inputs],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, job.x.dtype, job.x.shape, job.x.ctypes.data)
    for name, array in outputs.items():
        is_scalar = len(job.axes) == job.x.ndim and job.op not in ALONG_ONE_AXIS[1:]
        binding.bind_output(name, "cpu", 0, array.dtype, () if is_scalar else array.shape, array.ctypes.data)

    def run() -> np.ndarray:
        session.run_with_iobinding(binding)
        return job.out

    return run


def row(name: str, shape: str, seconds: float) -> list[object]:
    job = job_of(shape)
    ours = from_c(job)
    runners, wanted = {"ndpool": from_python(job) if ours(1) >= LEAST_SECONDS_FROM_PYTHON else ours}, job.out.copy()
    for peer, call in zip(PEERS, (pytorch(job), numpy(job), ort(job)), strict=True):
        if call:
            job.out[...] = 0
            # The peers add some long columns one by one, and lose digits.
            slack = 1e-4 * math.sqrt(job.x.size / job.out.size) + 1e-3 * np.abs(wanted).max()
            np.testing.assert_allclose(np.asarray(call()).reshape(wanted.shape), wanted, atol=slack, err_msg=peer)
            runners[peer] = harness.python_runner(call)
    stream = harness.compiled("pooling/limit.c", "-fopenmp").stream
    runners["limit"] = harness.c_runner(stream, job.x, job.x.nbytes, job.out, job.out.nbytes, 1)
    times = harness.best_times(runners, seconds)
    best = min(times[peer] for peer in PEERS if peer in times)
    durations = [harness.duration(times[each]) if each in times else "" for each in ("ndpool", *PEERS)]
    return [name, *durations, times["ndpool"] / times["limit"], best / times["ndpool"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", action="append", help="such as 'var 32x64x28x28 0x2x3'")
    parser.add_argument("--random", type=int, metavar="COUNT")
    parser.add_argument("--sweep", action="store_true", help="each op on each kind of matrix")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", metavar="REGEX")
    parser.add_argument("--seconds", type=float, default=0.4, help="for each row")
    options = parser.parse_args()
    shapes = options.shape or (list(random_shapes(options.seed, options.random)) if options.random else [])
    shapes += list(swept_shapes()) if options.sweep else []
    named = {shape: shape for shape in shapes} or WORKLOADS
    ndpool.set_threads(1)
    torch.set_num_threads(1)
    speed_ups: list[Any] = []

    def rows() -> Iterator[list[object]]:
        for name, shape in named.items():
            if re.search(options.only, f"{name} {shape}"):
                cells = row(name, shape, options.seconds)
                speed_ups.append(cells[-1])
                yield cells

    header = ["float32", "ndpool", *PEERS, "over the limit", "speed-up"]
    harness.print_table(f"Reductions on {harness.machine()}", header, rows(), 30)
    print(f"\nThe median speed-up is {statistics.median(speed_ups):.2f}, and the worst {min(speed_ups):.2f}.")


if __name__ == "__main__":
    main()
