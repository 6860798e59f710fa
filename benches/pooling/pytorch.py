"""PyTorch as a contender: its operators write into the job's buffers, so no allocation is timed."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

import client
from harness import python_runner
from pooling.job import Contender, Job
from pooling.shapes import Axes, Shape


def view(job: Job, array: np.ndarray, axes: Axes) -> Any:
    """PyTorch always names the channels first; its kernels follow the strides."""
    first = job.lies_as(channels_first=True)
    shaped = array.reshape(job.sizes(axes, first))
    shaped = shaped if first else np.moveaxis(shaped, -1, 1)
    if array.dtype == client.BFLOAT16:
        return torch.from_numpy(shaped.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(shaped)


def array_of(tensor: Any) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(client.BFLOAT16)
    return tensor.numpy()


def ceil_mode(shape: Shape) -> bool | None:
    """PyTorch pads both ends alike, but rounding up can stand in for a longer pad behind. None if it cannot."""
    even = replace(shape, pad_end=shape.pad_begin)
    if any(2 * pad > kernel for pad, kernel in zip(shape.pad_begin, shape.kernel, strict=True)):
        return None
    if even.output == shape.output:
        return False
    rounded_up = replace(shape, pad_end=tuple(p + s - 1 for p, s in zip(shape.pad_begin, shape.stride, strict=True)))
    return True if rounded_up.output == shape.output else None


def signal_maximum(job: Job, ceil: bool) -> Contender:
    """The one maximum that PyTorch computes without its indices. It takes no output."""
    shape, x, latest = job.shape, view(job, job.input, job.shape.input), [job.output]

    def run() -> None:
        latest[0] = array_of(torch.max_pool1d(x, shape.kernel, shape.stride, shape.pad_begin, shape.dilation, ceil))

    return Contender(python_runner(run), latest)


def prepare(job: Job) -> Contender | None:
    shape, task = job.shape.as_image(), job.task
    ceil = ceil_mode(shape)
    if ceil is None or (shape.op == "avg" and shape.dilated):
        return None
    # It has no plain average of bytes, nor of a volume of halves.
    is_volume_of_halves = task.dtype.itemsize == 2 and shape.rank == 3
    if (task.dtype.itemsize == 1 or is_volume_of_halves) and shape.op == "avg":
        return None
    # Channels-last, it numbers the elements of a plane in the bytes' own type.
    if task.dtype.itemsize == 1 and not job.lies_as(channels_first=True):
        return None
    torch.set_num_threads(task.threads)
    plain_maximum = shape.op == "max" and not (shape.adaptive or task.backward or task.indices)
    if plain_maximum and job.shape.rank == 1 and task.dtype.itemsize > 1 and job.lies_as(channels_first=True):
        return signal_maximum(job, ceil)

    x = view(job, job.input, shape.input)
    result, own_result = view(job, job.result, shape.input if task.backward else shape.output), None
    if (shape.op == "avg" or not shape.sliding) and shape.rank == 3 and not result.is_contiguous():
        # These operators write channels-first whatever the strides of their output.
        result = result.contiguous()
        own_result = [np.moveaxis(array_of(result), 1, -1)]

    window: tuple[Any, ...] = shape.kernel, shape.stride, shape.pad_begin
    saved = {}
    if shape.op == "max":
        name, window = f"max_pool{shape.rank}d_with_indices", (*window, shape.dilation, ceil)
        saved["indices"] = view(job, job.buffer(job.shape.output, np.int64), shape.output)
    else:
        name, window = f"avg_pool{shape.rank}d", (*window, ceil, False, None)
    if not shape.sliding:
        name, window = f"adaptive_{shape.op}_pool{shape.rank}d", (shape.adaptive,)
    forward = getattr(torch.ops.aten, name).out
    if not task.backward:
        return Contender(python_runner(lambda: forward(x, *window, out=result, **saved)), own_result)

    if saved:
        forward(x, *window, out=view(job, job.output, shape.output), **saved)
    arguments = view(job, job.source, shape.output), x, *(window if shape.sliding else ()), *saved.values()
    if name == "adaptive_avg_pool2d":
        backward, target = torch.ops.aten._adaptive_avg_pool2d_backward.out, {"out": result}
    else:
        backward, target = getattr(torch.ops.aten, f"{name}_backward").grad_input, {"grad_input": result}
    return Contender(python_runner(lambda: backward(*arguments, **target)), own_result)
