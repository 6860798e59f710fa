"""The contenders that are timed in a C loop: oneDNN, XNNPACK and the streaming limit."""

import ctypes
import math
import weakref

import numpy as np

import client
from harness import Runner, c_runner, compiled
from pooling.job import Contender, Job
from pooling.shapes import Shape

# XNNPACK keeps a pointer for each tap of each window of an image.
MOST_XNNPACK_POINTERS = 2**26


def layer(job: Job, shape: Shape) -> np.ndarray:
    """The struct of layer.h."""
    task = job.task
    training = task.backward or task.indices is not None
    flags = shape.op == "avg", task.channels_first, training, task.backward
    words = [client.DTYPES.index(task.dtype), shape.rank, *flags, task.threads, shape.batch, shape.channels]
    for axes in shape.input, shape.output, shape.kernel, shape.stride, shape.dilation, shape.pad_begin, shape.pad_end:
        words += (*axes, 0, 0)[:3]
    return np.array(words + [a.ctypes.data for a in (job.input, job.output, job.result, job.source)], np.int64)


def prepare(peer: ctypes.CDLL, job: Job, shape: Shape) -> Contender | None:
    handle = client.invoke(peer.peer_prepare, ctypes.c_void_p, layer(job, shape))
    if handle is None:
        return None
    run = c_runner(peer.peer_run, handle)
    weakref.finalize(run, client.invoke, peer.peer_free, None, handle)
    return Contender(run)


def onednn(job: Job) -> Contender | None:
    peer = compiled("pooling/onednn.c", "-fopenmp", "-ldnnl")
    return prepare(peer, job, job.shape) if job.shape.sliding else None


def xnnpack(job: Job) -> Contender | None:
    shape, task = job.shape.as_image(), job.task
    if task.backward or task.indices or not job.lies_as(channels_first=False) or shape.rank > 2 or not shape.sliding:
        return None
    if (shape.dilated and shape.op == "avg") or math.prod(shape.output + shape.kernel) > MOST_XNNPACK_POINTERS:
        return None
    return prepare(compiled("pooling/xnnpack.c", "-lXNNPACK", "-lpthreadpool"), job, shape)


def limit(job: Job, threads: int) -> Runner:
    stream = compiled("pooling/limit.c", "-fopenmp").stream
    return c_runner(stream, job.source, job.source.nbytes, job.result, job.result.nbytes, threads)
