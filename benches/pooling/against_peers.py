"""The tables that hold ndpool against its peers and the streaming limit."""

import importlib
import sys
from collections.abc import Iterator, Sequence
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import client
from harness import best_times, duration, print_table
from pooling import native, ours
from pooling.job import Contender, Job, Task
from pooling.shapes import Shape

# The module and function that prepare each. A module is imported when first used: PyTorch takes seconds.
PEERS = {
    "oneDNN": ("native", "onednn"),
    "XNNPACK": ("native", "xnnpack"),
    "ORT": ("ort", "prepare"),
    "PyTorch": ("pytorch", "prepare"),
}

TABLES = {
    "last": ("Forward, channels-last", Task()),
    "flat": ("Forward, through the flat functions", Task(flat=True)),
    "first": ("Forward, channels-first", Task(channels_first=True)),
    "backward": ("Backward, channels-last", Task(backward=True)),
    "backward-first": ("Backward, channels-first", Task(backward=True, channels_first=True)),
    "uint8": ("Maximum with uint8 indices, channels-last", Task(indices="uint8")),
    "int64": ("Maximum with int64 indices, channels-last", Task(indices="int64")),
    "uint8-first": ("Maximum with uint8 indices, channels-first", Task(indices="uint8", channels_first=True)),
    "int64-first": ("Maximum with int64 indices, channels-first", Task(indices="int64", channels_first=True)),
    "threads": ("Forward, channels-last, 2 threads each", Task(threads=2)),
    "threads-first": ("Forward, channels-first, 2 threads each", Task(threads=2, channels_first=True)),
    "threads-backward": ("Backward, channels-last, 2 threads each", Task(threads=2, backward=True)),
}


class Row(NamedTuple):
    shape: str
    ours: float
    limit: float
    peers: dict[str, float]

    @property
    def speedup(self) -> float:
        return min(self.peers.values()) / self.ours


def agrees(job: Job, peer: Contender, expected: np.ndarray) -> bool:
    job.result.fill(np.nan)
    peer.run(1)
    got = (peer.own_result or [job.result])[0].reshape(expected.shape)
    return np.array_equal(got, expected) or bool(np.abs(got - expected).max() <= 1e-4 * max(1, np.abs(expected).max()))


def measure(shape: Shape, task: Task, peers: Sequence[str], seconds: float) -> Row | None:
    """None if ndpool has no such call. Ends the run if a peer's result differs from ours."""
    job = Job(shape.with_same_pads() if task.flat and shape.padded else shape, task)
    client.set_threads(task.threads)
    run = ours.prepare(job)
    if run is None:
        return None
    expected = job.result.copy()
    runners = {"ndpool": run}
    for name in peers:
        module, function = PEERS[name]
        if peer := getattr(importlib.import_module(f"pooling.{module}"), function)(job):
            if not agrees(job, peer, expected):
                sys.exit(f"{shape.name}: ndpool and {name} give different results for {task}")
            runners[name] = peer.run
    limits = {f"limit on {threads}": native.limit(job, threads) for threads in {1, task.threads}}
    times = best_times(runners | limits, seconds, threaded=task.threads > 1)
    return Row(shape.name, times.pop("ndpool"), min(times.pop(name) for name in limits), times)


def print_against_peers(title: str, task: Task, shapes: list[Shape], peers: Sequence[str], seconds: float) -> list[Row]:
    """Prints one table, and returns the rows that have a peer."""
    rows: list[Row] = []

    def cells() -> Iterator[Sequence[object]]:
        for row in filter(None, (measure(shape, task, peers, seconds) for shape in shapes)):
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
            speedup, over_limit = (
                geometric_mean(r.speedup for r in rows),
                geometric_mean(r.ours / r.limit for r in rows),
            )
            worst = min(rows, key=lambda row: row.speedup)
            yield "**geometric mean**", "", "", "", speedup, over_limit, speedup * over_limit
            yield f"**worst**: {worst.shape}", "", "", "", worst.speedup, "", ""

    header = "shape", "ndpool", "best peer", "which", "speed-up", "ours/limit", "peer/limit"
    print_table(title, header, cells(), max((len(shape.name) for shape in shapes), default=0))
    return rows
