"""The tables that hold ndpool against its peers and the streaming limit."""

import importlib
import math
import sys
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

import client
from harness import Runner, best_times, duration, print_table
from pooling import native, ours
from pooling.job import Contender, Job, Task, numbers
from pooling.shapes import Shape

# The module and function that prepare each. A module is imported when first used: PyTorch takes seconds.
PEERS = {
    "oneDNN": ("native", "onednn"),
    "XNNPACK": ("native", "xnnpack"),
    "ORT": ("ort", "prepare"),
    "PyTorch": ("pytorch", "prepare"),
    "OpenCV": ("opencv", "prepare"),
}

TABLES = {
    "last": ("Forward, channels-last", Task()),
    "flat": ("Forward, through the flat functions", Task(flat=True)),
    "zeros": ("Forward, channels-last, half -0", Task(data="half -0")),
    "first": ("Forward, channels-first", Task(channels_first=True)),
    "backward": ("Backward, channels-last", Task(backward=True)),
    "backward-first": ("Backward, channels-first", Task(backward=True, channels_first=True)),
    "backward-int64-first": (
        "Backward from int64 indices, channels-first",
        Task(backward=True, indices="int64", channels_first=True),
    ),
    "uint8": ("Maximum with uint8 indices, channels-last", Task(indices="uint8")),
    "int64": ("Maximum with int64 indices, channels-last", Task(indices="int64")),
    "uint8-first": ("Maximum with uint8 indices, channels-first", Task(indices="uint8", channels_first=True)),
    "int64-first": ("Maximum with int64 indices, channels-first", Task(indices="int64", channels_first=True)),
    "threads": ("Forward, channels-last, 2 threads each", Task(threads=2)),
    "threads-first": ("Forward, channels-first, 2 threads each", Task(threads=2, channels_first=True)),
    "threads-backward": ("Backward, channels-last, 2 threads each", Task(threads=2, backward=True)),
    "bfloat16": ("Forward, channels-last, bfloat16", Task(dtype=client.BFLOAT16)),
    "bfloat16-backward": ("Backward, channels-last, bfloat16", Task(dtype=client.BFLOAT16, backward=True)),
    "bfloat16-uint8": ("With uint8 indices, channels-last, bfloat16", Task(dtype=client.BFLOAT16, indices="uint8")),
    "float16": ("Forward, channels-last, float16", Task(dtype=np.dtype("f2"))),
    "int8": ("Forward, channels-last, int8", Task(dtype=np.dtype("i1"))),
    "pictures": ("Forward, channels-last, uint8", Task(dtype=np.dtype("u1"))),
}

# How far a peer's result may be from ours, over the largest result. Some peers round each partial sum of halves.
TOLERANCES = {np.dtype("f4"): 1e-4, np.dtype("f2"): 0.02, client.BFLOAT16: 0.2}


class Row(NamedTuple):
    shape: str
    ours: float
    limit: float
    peers: dict[str, float]

    @property
    def speedup(self) -> float:
        return min(self.peers.values()) / self.ours


def agrees(job: Job, peer: Contender, expected: np.ndarray) -> bool:
    job.result.view(np.uint8).fill(0xFF)
    peer.run(1)
    got = numbers((peer.own_result or [job.result])[0]).reshape(expected.shape)
    # An integer may be rounded the other way.
    tolerance = 1 if job.task.dtype.kind in "iu" else TOLERANCES[job.task.dtype] * max(1, np.abs(expected).max())
    return np.array_equal(got, expected) or bool(np.abs(got - expected).max() <= tolerance)


def contenders(shape: Shape, task: Task, peers: Sequence[str]) -> dict[str, Runner]:
    """With the limits, or none if ndpool has no such call. Ends the run if a peer's result differs from ours."""
    job = Job(shape.with_same_pads() if task.flat and shape.padded else shape, task)
    client.set_threads(task.threads)
    run = ours.prepare(job)
    if run is None:
        return {}
    expected = numbers(job.result)
    runners = {"ndpool": run}
    for name in peers:
        module, function = PEERS[name]
        if peer := getattr(importlib.import_module(f"pooling.{module}"), function)(job):
            if not agrees(job, peer, expected):
                sys.exit(f"{shape.name}: ndpool and {name} give different results for {task}")
            runners[name] = peer.run
    return runners | {f"limit on {threads}": native.limit(job, threads) for threads in {1, task.threads}}


def row_of(shape: Shape, times: dict[str, float]) -> Row:
    limit = min(time for name, time in times.items() if name.startswith("limit"))
    return Row(shape.name, times["ndpool"], limit, {name: time for name, time in times.items() if name in PEERS})


def repeating(shapes: list[Shape], task: Task, peers: Sequence[str], seconds: float) -> Iterator[Row]:
    """Each call follows the same call."""
    for shape in shapes:
        if runners := contenders(shape, task, peers):
            yield row_of(shape, best_times(runners, seconds, threaded=task.threads > 1))


def alternating(shapes: list[Shape], task: Task, peers: Sequence[str], seconds: float) -> Iterator[Row]:
    """Each call follows the same contender's calls on all the other shapes, as a network's layers do."""
    layers = {shape: runners for shape in shapes if (runners := contenders(shape, task, peers))}
    best = {shape: dict.fromkeys(runners, math.inf) for shape, runners in layers.items()}
    names = list(dict.fromkeys(name for runners in layers.values() for name in runners))
    for name in names:
        spent, rounds = 0.0, 0
        while rounds < 3 or spent < seconds * len(layers) / len(names):
            for shape, runners in layers.items():
                taken = runners[name](1) if name in runners else 0.0
                spent += taken
                if name in runners:
                    best[shape][name] = min(best[shape][name], taken)
            rounds += 1
    return (row_of(shape, times) for shape, times in best.items())


def summary(rows: list[Row]) -> tuple[float, float, str, float]:
    """The median speed-up, the worst and its shape, and the median of our time over the limit."""
    worst = min(rows, key=lambda row: row.speedup)
    return median(r.speedup for r in rows), worst.speedup, worst.shape, median(r.ours / r.limit for r in rows)


def print_against_peers(title: str, measured: Iterator[Row], name_width: int) -> list[Row]:
    """Prints one table, and returns the rows that have a peer."""
    rows: list[Row] = []

    def cells() -> Iterator[Sequence[object]]:
        for row in measured:
            if not row.peers:
                yield row.shape, duration(row.ours), "", "none", "", row.ours / row.limit, ""
                continue
            rows.append(row)
            time, peer = min((time, peer) for peer, time in row.peers.items())
            yield (
                row.shape,
                duration(row.ours),
                duration(time),
                peer,
                row.speedup,
                row.ours / row.limit,
                time / row.limit,
            )
        if rows:
            speedup, worst, shape, over_limit = summary(rows)
            yield "**median**", "", "", "", speedup, over_limit, median(r.speedup * r.ours / r.limit for r in rows)
            yield f"**worst**: {shape}", "", "", "", worst, "", ""

    header = "shape", "ndpool", "best peer", "which", "speed-up", "ours/limit", "peer/limit"
    print_table(title, header, cells(), name_width)
    return rows
