"""ndpool as a contender: through its exports, checks and planning included."""

import math

import client
from client import Tensor
from harness import Runner, ndpool_runner
from pooling.job import Job


def window(job: Job) -> client.Window:
    shape = job.shape
    common = {"rank": shape.rank, "layout": int(job.task.channels_first)}
    if shape.adaptive:
        return client.Window(**common, mode=client.ADAPTIVE, output=shape.adaptive)
    fields = ("kernel", "stride", "dilation", "pad_begin", "pad_end")
    return client.Window(**common, **{field: getattr(shape, field) for field in fields})


def has_tap_numbers(job: Job) -> bool:
    return not job.shape.adaptive and math.prod(job.shape.kernel) <= 255


def flat(job: Job) -> Runner | None:
    shape = job.shape.as_image()
    if shape.adaptive or (shape.dilated and shape.rank == 3):
        return None
    sizes = shape.batch, *shape.input, shape.channels, *shape.kernel, *shape.output
    padding = 0 if shape.padded else 1
    arguments = Tensor(job.input), Tensor(job.output), *sizes, *reversed(shape.stride), padding
    if shape.rank == 3:
        return ndpool_runner(f"float32_{shape.op}pool_cuboid", *arguments)
    return ndpool_runner(f"float32_{shape.op}pool_spatial", *arguments, *reversed(shape.dilation))


def prepare(job: Job) -> Runner | None:
    """None if ndpool has no such call."""
    shape, task = job.shape, job.task
    if task.flat:
        return flat(job)
    if task.indices and (shape.op == "avg" or (task.indices == "uint8" and not has_tap_numbers(job))):
        return None
    name, operands = f"tensor_{shape.op}_pool", [Tensor(job.input)]
    saved: list[Tensor | None] = []
    if task.norm is not None:
        norm = *operands, window(job), float(task.norm)
        if task.backward:
            return ndpool_runner("tensor_lp_pool_backward", None, Tensor(job.result), Tensor(job.source), *norm)
        return ndpool_runner("tensor_lp_pool", None, Tensor(job.output), *norm)
    if task.quantized:
        tensors = Tensor(job.output), *operands, window(job)
        return ndpool_runner("tensor_avg_pool_quantized", None, *tensors, 0.05, -3, 0.03, 7)
    if shape.op == "max":
        dtype = task.indices or (task.backward and ("uint8" if has_tap_numbers(job) else "int64"))
        saved = [Tensor(job.buffer(shape.output, dtype)) if dtype else None]
    forward = ndpool_runner(name, None, Tensor(job.output), *saved, *operands, window(job))
    if not task.backward:
        return forward
    gradients = Tensor(job.result), Tensor(job.source)
    return ndpool_runner(f"{name}_backward", None, *gradients, *operands, *saved, window(job))
