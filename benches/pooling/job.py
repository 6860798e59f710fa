"""One pooling task and the buffers that all its contenders share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

import client
from harness import Runner, aligned
from pooling.shapes import Axes, Shape


@dataclass(frozen=True)
class Task:
    """What is done with a shape."""

    channels_first: bool = False
    backward: bool = False
    # The dtype of the indices that a forward maximum saves, if any. A backward one prefers uint8.
    indices: str | None = None
    flat: bool = False
    threads: int = 1
    dtype: np.dtype = client.DTYPES[0]
    # The p of an Lp norm, which then takes the place of the shape's op.
    norm: float | None = None
    # Whether an average is quantised, with other scales and zero points on its two sides.
    quantized: bool = False
    # A key of DATA.
    data: str = "noise"


class Contender(NamedTuple):
    run: Runner
    # Its last result, if it cannot be made to write that into the job's buffer.
    own_result: list[np.ndarray] | None = None


@functools.cache
def noise(dtype: np.dtype) -> np.ndarray:
    """A prime number of random values, so that repeating them lines up with no axis."""
    real, imaginary = np.random.default_rng(0).uniform(-1, 1, (2, 1_000_003)).astype(np.float32)
    if dtype == client.BFLOAT16:
        return (real.view(np.uint32) >> 16).astype(np.uint16).view(dtype)
    if dtype.kind in "iu":
        return (real * 127).astype(np.int64).astype(dtype)
    return (real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def numbers(array: np.ndarray) -> np.ndarray:
    """Its values, in a type that NumPy computes with."""
    if array.dtype == client.BFLOAT16:
        return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float32)


def sprinkled(values: np.ndarray, share: float, special: float) -> np.ndarray:
    return np.where(np.random.default_rng(1).random(values.shape) < share, special, values)


def heat_map(values: np.ndarray) -> np.ndarray:
    """A narrow bell in the middle, whose tails fall through every magnitude down to 0."""
    axes: tuple[np.ndarray, ...] = np.indices(values.shape, sparse=True)
    squares = sum((axis - axis.mean()) ** 2 for axis in axes)
    return np.exp(-squares / 200)


# What becomes of the noise in the input.
DATA: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "noise": lambda values: values,
    "half -0": lambda values: values * (values > 0),
    "2% NaN": lambda values: sprinkled(values, 0.02, np.nan),
    "1% infinities": lambda values: sprinkled(values, 0.01, np.inf),
    "one infinity": lambda values: np.where(np.arange(values.size) == values.size // 2, np.inf, values.ravel()),
    "half lowest": lambda values: sprinkled(values, 0.5, float(np.finfo(values.dtype).min)),
    "heat map": heat_map,
}


class Job:
    """Every array is dense in the task's layout. `source` is what the timed pass reads, `result` what it writes."""

    def __init__(self, shape: Shape, task: Task) -> None:
        self.shape, self.task = shape, task
        self.input, self.output = self.buffer(shape.input, task.dtype), self.buffer(shape.output, task.dtype)
        self.input.ravel()[:] = np.resize(noise(task.dtype), self.input.size)
        self.input.ravel()[:] = DATA[task.data](self.input).ravel()
        self.source, self.result = self.input, self.output
        if task.backward:
            self.source, self.result = self.buffer(shape.output, task.dtype), self.buffer(shape.input, task.dtype)
            self.source.ravel()[:] = np.resize(noise(task.dtype), self.source.size)

    def sizes(self, axes: Axes, channels_first: bool) -> Axes:
        batch, channels = self.shape.batch, self.shape.channels
        return (batch, channels, *axes) if channels_first else (batch, *axes, channels)

    def buffer(self, axes: Axes, dtype: npt.DTypeLike) -> np.ndarray:
        return aligned(self.sizes(axes, self.task.channels_first), dtype)

    def lies_as(self, channels_first: bool) -> bool:
        """With one channel, the two layouts are the same bytes."""
        return self.task.channels_first == channels_first or self.shape.channels == 1
