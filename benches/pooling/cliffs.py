"""Calls that could cost many times their neighbours: the known ones, and a sweep that looks for more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from harness import best_times, duration, print_table
from pooling import ours
from pooling.job import DATA, Job, Task
from pooling.shapes import Shape, parse

FIRST = Task(channels_first=True)
LP_GRADIENT = Task(backward=True, norm=3)
COMPLEX = Task(dtype=np.dtype("c8"))

Call = tuple[Shape, Task]


def known() -> Iterator[tuple[str, Call, str, Call]]:
    """A call and its neighbour, each with a label."""

    def beside_clean_data(label: str, shape: str, task: Task, data: str) -> tuple[str, Call, str, Call]:
        return f"{label}, {data}", (parse(shape), replace(task, data=data)), "clean data", (parse(shape), task)

    for layout, task in ("last", Task()), ("first", FIRST):
        odd, even = ((parse(f"avg 1 3 {side}x{side} a224"), task) for side in (449, 448))
        yield f"adaptive average, 449 to 224, {layout}", odd, "448", even
        for p in 1, 2:
            layer = parse("avg 1 64 56x56 k3 s2 p1")
            yield f"Lp with p = {p}, {layout}", (layer, replace(task, norm=p)), "the average", (layer, task)
    for data in "one infinity", "heat map":
        yield beside_clean_data("Lp gradient", "avg 1 1 300x300 k63 s1 p31", LP_GRADIENT, data)
        yield beside_clean_data("L2 gradient, k = 3", "avg 1 1 300x300 k3 s1 p1", replace(LP_GRADIENT, norm=2), data)
    dilated = parse("max 1 4 700x700 k3 s1 p300 d300")
    taps, offsets = ((dilated, Task(backward=True, indices=dtype)) for dtype in ("uint8", "int64"))
    yield "gradient from uint8 indices, dilation 300", taps, "int64 indices", offsets
    long, short = ((parse(f"max 1 1 600x600 k{k} s1 p{k // 2}"), Task(indices="int64")) for k in (151, 15))
    yield "maximum with indices, k = 151", long, "k = 15", short
    for data in "2% NaN", "half -0":
        yield beside_clean_data("long 1-D maximum", "max 1 1 200000 k101 s1 p50", Task(), data)
    for task in Task(), FIRST:
        label = f"average, {'first' if task.channels_first else 'last'}"
        yield beside_clean_data(label, "avg 1 64 56x56 k3 s2 p1", task, "half lowest")
    tall, wide = ((parse(f"max 1 1 {sizes}"), Task()) for sizes in ("200000x1 k3x1 s1", "1x200000 k1x3 s1"))
    yield "maximum of an N x 1 image", tall, "1 x N", wide
    yield beside_clean_data("complex maximum, k = 15", "max 1 1 300x300 k15 s1 p7", COMPLEX, "1% infinities")


def times(calls: dict[str, Call], seconds: float) -> dict[str, float]:
    """Of those calls that ndpool has."""
    runners = {label: run for label, call in calls.items() if (run := ours.prepare(Job(*call)))}
    return best_times(runners, seconds) if runners else {}


def print_known(seconds: float) -> None:
    def cells() -> Iterator[Sequence[object]]:
        for label, call, beside, neighbour in known():
            time, other = times({label: call, beside: neighbour}, seconds).values()
            yield label, duration(time), beside, time / other

    print_table("Known cliffs", ("call", "time", "beside", "ratio"), cells(), 44)


def neighbours(shape: Shape, task: Task) -> dict[str, Call]:
    """The call on other data, and with one number of its shape one larger."""
    calls = {data: (shape, replace(task, data=data)) for data in DATA}
    calls["another channel"] = replace(shape, channels=shape.channels + 1), task
    calls["a larger input"] = replace(shape, input=tuple(length + 1 for length in shape.input)), task
    if not shape.adaptive:
        wider = {name: tuple(n + 1 for n in getattr(shape, name)) for name in ("kernel", "pad_end")}
        pads = tuple(pad + dilation for pad, dilation in zip(shape.pad_end, shape.dilation, strict=True))
        calls["a larger kernel"] = replace(shape, kernel=wider["kernel"], pad_end=pads), task
        calls["a larger pad"] = replace(shape, pad_end=wider["pad_end"]), task
    return calls


def print_sweep(shapes: list[Shape], seconds: float) -> None:
    """For each shape, the neighbour that differs most from any of its passes, in time for each input."""
    passes = {"forward": Task(), "with indices": Task(indices="int64"), "backward": Task(backward=True)}

    def ratios(shape: Shape) -> Iterator[tuple[float, str]]:
        for name, task in passes.items():
            for layout in "last", "first":
                calls = neighbours(shape, replace(task, channels_first=layout == "first"))
                sizes = {label: other.channels * np.prod(other.input) for label, (other, _) in calls.items()}
                costs = {label: time / sizes[label] for label, time in times(calls, seconds).items()}
                for label, cost in costs.items():
                    yield max(cost / costs["noise"], costs["noise"] / cost), f"{name}, {layout}: {label}"

    rows = ((shape.name, *max(ratios(shape))) for shape in shapes)
    width = max((len(shape.name) for shape in shapes), default=0)
    print_table("The steepest step to a neighbour", ("shape", "ratio", "neighbour"), rows, width)
