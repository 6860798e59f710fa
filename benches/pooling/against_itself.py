"""The tables that hold ndpool against itself: window length, dtype, thread count and size."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

import client
from harness import Runner, best_times, duration, print_table
from pooling import ours
from pooling.job import Job, Task
from pooling.shapes import Shape, parse

DTYPE_NAMES = ("f32", "f64", "c32", "c64", "i64", "i32", "i16", "i8", "u8", "f16", "bf16", "u16")
LAYOUTS = {"last": Task(), "first": Task(channels_first=True)}

NARROW_TABLES = {
    "narrow": Task(),
    "narrow-first": Task(channels_first=True),
    "narrow-uint8": Task(indices="uint8"),
    "narrow-backward": Task(backward=True),
    "narrow-backward-first": Task(backward=True, channels_first=True),
}

# A row's name, and a shape and a task for each of its columns.
Comparison = tuple[str, Mapping[str, tuple[str, Task]]]


def runner(shape: str, task: Task) -> Runner:
    run = ours.prepare(Job(parse(shape), task))
    assert run is not None

    def run_on_its_threads(repeats: int) -> float:
        client.set_threads(task.threads)
        return run(repeats)

    return run_on_its_threads


def variants(*shapes: tuple[str, str]) -> Iterator[tuple[str, str, Task]]:
    """A label, a shape and a task for the maximum and the average of each shape, in the layout given with it."""
    for shape, layout in shapes:
        for op in "max", "avg":
            yield f"{op} {shape}, {layout}", f"{op} {shape}", LAYOUTS[layout]


def long_windows() -> Iterator[Comparison]:
    for label, shape, task in variants(
        ("1 1 200000 kN", "last"),
        ("1 3 100000 kN", "last"),
        ("1 64 20000 kN", "last"),
        ("2 8 30000 kN", "first"),
        ("1 1 8192x200 kNx1", "last"),
        ("1 1 200x8192 k1xN", "last"),
        ("1 1 3000x3000 kN", "last"),
    ):
        sized = {taps: shape.replace("N", str(taps)) for taps in (33, 1025)}
        pads = {taps: "x".join(str(k // 2) for k in parse(text).kernel) for taps, text in sized.items()}
        yield label, {f"{taps} taps": (f"{text} s1 p{pads[taps]}", task) for taps, text in sized.items()}


def dtypes() -> Iterator[Comparison]:
    for label, shape, task in variants(
        ("1 64 56x56 k3 s2 p1", "last"),
        ("1 64 56x56 k3 s2 p1", "first"),
        ("1 192 28x28 k3 s1 p1", "last"),
        ("1 3 240x320 k2", "last"),
        ("1 1 240x320 k9 s1 p4", "last"),
        ("4 512 7x7 k7", "last"),
    ):
        yield label, {n: (shape, replace(task, dtype=d)) for n, d in zip(DTYPE_NAMES, client.DTYPES, strict=True)}


def quantized() -> Iterator[Comparison]:
    plain = Task(dtype=client.DTYPES[DTYPE_NAMES.index("i8")])
    for shape in "1 288 35x35 k3 s1 p1", "1 128 56x56 k2", "8 2048 7x7 k7", "1 96 56x56 k56", "1 3 240x320 k2":
        yield shape, {"plain": (f"avg {shape}", plain), "quantised": (f"avg {shape}", replace(plain, quantized=True))}


def thread_counts() -> Iterator[Comparison]:
    for label, shape, task in variants(
        ("1 1 2048x2048 k5 s1 p2", "last"),
        ("64 1 256x256 k5 s1 p2", "last"),
        ("1 1 4000000 k33 s1", "last"),
        ("1 1 2048x2048 a1", "last"),
        ("1 8 8x8 k2", "last"),
        ("1 16 28x28 k2", "last"),
        ("1 32 32x32 k3 s2 p1", "last"),
        ("1 64 32x32 k3 s2 p1", "last"),
        ("1 64 56x56 k2", "last"),
        ("1 64 14x14 k3 s1 p1", "first"),
    ):
        yield label, {"1 thread": (shape, task), "2 threads": (shape, replace(task, threads=2))}


def sizes() -> Iterator[Comparison]:
    for label, shape, task in variants(
        ("N 64 320x320 k3 s2 p1", "last"),
        ("N 64 320x320 k3 s2 p1", "first"),
        ("1 1 N000x6000 k9 s1 p4", "last"),
        ("1 1 N000000 k101 s1", "last"),
    ):
        yield label, {f"N = {n}": (shape.replace("N", str(n)), task) for n in (2, 20)}


TABLES: dict[str, tuple[str, Callable[[], Iterator[Comparison]]]] = {
    "long": ("A window of N taps, stride 1", long_windows),
    "dtypes": ("Element types", dtypes),
    "quantized": ("A quantised int8 average", quantized),
    "splitting": ("Thread counts", thread_counts),
    "sizes": ("Ten times the data", sizes),
}


def print_against_itself(title: str, comparisons: list[Comparison], seconds: float) -> None:
    """The first column is a time, and each other column's time is given over it."""

    def cells() -> Iterator[Sequence[object]]:
        for label, columns in comparisons:
            base, *others = best_times({name: runner(*job) for name, job in columns.items()}, seconds).values()
            yield label, duration(base), *(time / base for time in others)

    if comparisons:
        first, *rest = comparisons[0][1]
        header = "shape", first, *(f"{name} / {first}" for name in rest)
        print_table(title, header, cells(), max(len(label) for label, _ in comparisons))


def print_narrow(shapes: list[Shape], task: Task, seconds: float) -> None:
    """Each type of 8 or 16 bits over float32, on any shapes."""
    named = zip(DTYPE_NAMES, client.DTYPES, strict=True)
    narrow = {n: d for n, d in named if d.itemsize <= 2 and not (task.backward and d.kind in "iu")}

    def cells() -> Iterator[Sequence[object]]:
        rows = []
        for shape in shapes:
            jobs = {name: Job(shape, replace(task, dtype=d)) for name, d in {"f32": task.dtype, **narrow}.items()}
            if runners := {name: run for name, job in jobs.items() if (run := ours.prepare(job))}:
                base, *others = best_times(runners, seconds).values()
                rows.append([time / base for time in others])
                yield shape.name, duration(base), *rows[-1]
        if rows:
            yield "**median**", "", *map(median, zip(*rows, strict=True))
            yield "**worst**", "", *map(max, zip(*rows, strict=True))

    client.set_threads(1)
    title = f"Time over float32's, {'backward' if task.backward else 'forward'}"
    title += f" with {task.indices} indices" if task.indices else ""
    title += f", channels-{'first' if task.channels_first else 'last'}"
    print_table(title, ("shape", "f32", *narrow), cells(), max((len(shape.name) for shape in shapes), default=0))
