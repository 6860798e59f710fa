"""Filters beside OpenCV, Bottleneck and SciPy, on one thread. A shape is `OP DTYPE SIZES WINDOW BORDER GAPS`."""

import argparse
import functools
import math
import random
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import bottleneck
import cv2
import numpy as np
from scipy import ndimage

import client
import harness
import ndpool

WORKLOADS = {
    "dilate a grey image": "max u1 1080x1920 3x3 shrink 0",
    "erode a photo": "min u1 1080x1920x3 15x15 shrink 0",
    "dilate a depth map": "max u2 720x1280 7x7 nearest 0",
    "peaks of a heat map": "max f4 1080x1920 5x5 reflect 0",
    "blur a grey image": "mean u1 1080x1920 3x3 mirror 0",
    "blur a photo": "mean u1 1080x1920x3 5x5 mirror 0",
    "wide blur": "mean u1 1080x1920 51x51 nearest 0",
    "blur floats": "mean f4 1080x1920 5x5 reflect 0",
    "guided filter": "mean f4 720x1280x3 17x17 mirror 0",
    "despeckle": "median u1 1080x1920x3 3x3 nearest 0",
    "median of a flow": "median f4 480x640 5x5 nearest 0",
    "background": "median u1 720x1280 31x31 nearest 0",
    "dilate a volume": "max f4 96x96x96 5x5x5 reflect 0",
    "rolling high": "max f8 1000000 250 trailing 0.02",
    "rolling mean": "mean f8 1000000 20 trailing 0",
    "rolling mean with gaps": "mean f8 1000000 250 trailing 0.02",
    "volatility": "std f8 1000000 60 trailing 0.02",
    "volatility of a panel": "std f4 2500x500 20 trailing 0.02",
    "short rolling median": "median f4 1000000 5 trailing 0",
    "rolling median": "median f8 300000 101 trailing 0.02",
}
OPENCV_BORDERS = {"nearest": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT, "mirror": cv2.BORDER_REFLECT_101}

Peer = tuple[str, Callable[[], Any]]


@dataclass
class Job:
    op: str
    dtype: str
    sizes: tuple[int, ...]
    window: tuple[int, ...]
    border: str
    gaps: float

    def operands(self) -> tuple[np.ndarray, np.ndarray]:
        rng, x = np.random.default_rng(0), harness.aligned(self.sizes, self.dtype)
        if x.dtype.kind == "f":
            x[...] = np.where(rng.random(self.sizes) < self.gaps, np.nan, rng.standard_normal(self.sizes))
        else:
            x[...] = rng.integers(0, np.iinfo(x.dtype).max, self.sizes, endpoint=True)
        return x, harness.aligned(self.sizes, self.dtype)


def job_of(shape: str) -> Job:
    op, dtype, sizes, window, border, gaps = shape.split()
    return Job(op, dtype, tuple(map(int, sizes.split("x"))), tuple(map(int, window.split("x"))), border, float(gaps))


def random_shapes(seed: int, count: int) -> Iterator[str]:
    rng = random.Random(seed)
    for number in range(count):
        if number % 2:
            op, length = rng.choice(["max", "min", "sum", "mean", "std", "var", "median"]), 10 ** rng.uniform(4.5, 6.3)
            sizes = rng.choice([f"{round(length)}"] * 3 + [f"{round(length / 30)}x{rng.randint(3, 60)}"])
            window, gaps = round(2 ** rng.uniform(1.5, 9.5)), rng.choice([0, 0.02])
            yield f"{op} {rng.choice(['f4', 'f8', 'f8'])} {sizes} {window} trailing {gaps}"
            continue
        op, dtype = rng.choice(["max", "min", "mean", "mean", "median"]), rng.choice(["u1", "u1", "u2", "f4"])
        side = rng.choice([3, 5] if op == "median" and dtype != "u1" else [3, 3, 5, 5, 7, 9, 11, 15, 21, 31, 61])
        sizes = f"{rng.randint(200, 1200)}x{rng.randint(200, 2000)}{rng.choice(['', '', 'x3', 'x4'])}"
        borders = ["nearest"] if op == "median" else [*OPENCV_BORDERS, *["shrink"] * (op != "mean")]
        yield f"{op} {dtype} {sizes} {side}x{side} {rng.choice(borders)} 0"


def ours(job: Job, x: np.ndarray, out: np.ndarray) -> harness.Runner:
    trails = job.border == "trailing"
    if x.nbytes < harness.LEAST_BYTES_FROM_PYTHON:
        border, flags = (0, client.TRAILING | client.SKIP_NAN) if trails else (client.BORDERS.index(job.border), 0)
        window = client.Filter(size=job.window, border=border, flags=flags)
        return harness.ndpool_runner(f"tensor_{job.op}_filter", None, client.Tensor(out), client.Tensor(x), window)
    options = {"trailing": True, "skip_nan": True} if trails else {"border": job.border}
    call = functools.partial(getattr(ndpool, f"{job.op}_filter"), x, job.window, out=out, **options)
    call()
    return harness.python_runner(call)


def peer(job: Job, x: np.ndarray, out: np.ndarray) -> Peer:
    if job.border == "trailing":
        return "Bottleneck", lambda: getattr(bottleneck, f"move_{job.op}")(x, job.window[0], min_count=1, axis=0)
    if len(job.window) != 2:
        name = {"max": "maximum", "min": "minimum", "mean": "uniform"}.get(job.op, job.op)
        return "SciPy", lambda: getattr(ndimage, f"{name}_filter")(x, job.window, output=out, mode=job.border)
    border, box = OPENCV_BORDERS.get(job.border, cv2.BORDER_CONSTANT), np.ones(job.window, np.uint8)
    calls: dict[str, Callable[[], Any]] = {
        "max": lambda: cv2.dilate(x, box, out, borderType=border),
        "min": lambda: cv2.erode(x, box, out, borderType=border),
        "mean": lambda: cv2.blur(x, job.window[::-1], out, borderType=border),
        "median": lambda: cv2.medianBlur(x, job.window[0], out),
    }
    return "OpenCV", calls[job.op]


def row(name: str, job: Job, seconds: float) -> list[object]:
    x, out = job.operands()
    runner, wanted, (peer_name, call) = ours(job, x, out), out.copy(), peer(job, x, out)
    out[...] = 0
    # Bottleneck's running sums drift, and OpenCV rounds some halves otherwise.
    slack = 0 if job.op in ("max", "min") else 0.02 if x.dtype.kind == "f" else 1
    np.testing.assert_allclose(call().astype("f8"), wanted, atol=slack, rtol=0, err_msg=name)
    times = harness.best_times({"ndpool": runner, "peer": harness.python_runner(call)}, seconds)
    return [name, *map(harness.duration, times.values()), peer_name, times["peer"] / times["ndpool"]]


def growth_row(name: str, job: Job, seconds: float) -> list[object]:
    longer = replace(job, sizes=(10 * job.sizes[0], *job.sizes[1:]))
    wider = replace(job, window=tuple(round(side * 10 ** (1 / len(job.window))) | 1 for side in job.window))
    runners = {str(place): ours(each, *each.operands()) for place, each in enumerate((job, longer, wider))}
    base, *others = harness.best_times(runners, seconds).values()
    return [name, harness.duration(base), *(time / base for time in others), math.prod(wider.window)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", action="append", help="such as 'mean u1 480x640x3 9x9 mirror 0'")
    parser.add_argument("--random", type=int, metavar="COUNT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", metavar="REGEX")
    parser.add_argument("--growth", action="store_true", help="times ten times the data, and ten times the taps")
    parser.add_argument("--seconds", type=float, default=0.4, help="for each row")
    options = parser.parse_args()
    shapes = options.shape or (list(random_shapes(options.seed, options.random)) if options.random else [])
    named = ({shape: shape for shape in shapes} or WORKLOADS).items()
    jobs = [(name, job_of(shape)) for name, shape in named if re.search(options.only, f"{name} {shape}")]
    ndpool.set_threads(1)
    cv2.setNumThreads(1)
    title = f"Filters on {harness.machine()}"
    if options.growth:
        header = ["filter", "ndpool", "10 x data", "10 x taps", "those taps"]
        harness.print_table(title, header, (growth_row(*each, options.seconds) for each in jobs), 44)
        return
    rows: list[Any] = [row(*each, options.seconds) for each in jobs]
    harness.print_table(title, ["filter", "ndpool", "peer", "which peer", "speed-up"], rows, 44)
    speed_ups = [cells[-1] for cells in rows]
    print(f"\nThe median speed-up is {statistics.median(speed_ups):.2f}, and the worst {min(speed_ups):.2f}.")


if __name__ == "__main__":
    main()
