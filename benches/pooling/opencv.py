"""OpenCV as a contender: the averages of a picture whose windows lie end to end are its INTER_AREA."""

import cv2

from harness import python_runner
from pooling.job import Contender, Job


def prepare(job: Job) -> Contender | None:
    shape, task = job.shape, job.task
    is_picture = task.dtype == "u1" and shape.rank == 2 and shape.batch == 1 and shape.channels <= 4
    is_covered = tuple(m * k for m, k in zip(shape.output, shape.kernel, strict=True)) == shape.input
    is_shrinking = shape.op == "avg" and shape.kernel == shape.stride and is_covered and not shape.padded
    if task.backward or shape.dilated or not (is_picture and is_shrinking and job.lies_as(channels_first=False)):
        return None
    cv2.setNumThreads(task.threads)
    x, y = job.input.reshape(*shape.input, -1), job.output.reshape(*shape.output, -1)
    return Contender(python_runner(lambda: cv2.resize(x, shape.output[::-1], y, interpolation=cv2.INTER_AREA)))
