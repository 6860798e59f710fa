"""Random PyTorch layers, translated as docs/pooling.md says, give PyTorch's outputs, indices and gradients."""

import random
import unittest

import numpy as np
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose, assert_array_equal

import ndpool

CASES = 300


class Layer:
    """Random arguments that PyTorch accepts, and an input in either memory format, with or without a batch."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.values = np.random.default_rng(seed)
        self.rank = self.rng.randint(1, 3)
        self.kernel, self.stride, self.dilation = self.axes(1, 5), self.axes(1, 4), self.axes(1, 2)
        self.padding = tuple(self.rng.randint(0, k // 2) for k in self.kernel)
        self.ceil = self.rng.random() < 0.5
        batch = self.rng.choice([(), (1,), (3,)])
        channels, lengths = self.rng.choice([1, 3, 8, 21]), self.axes(9, (90, 24, 12)[self.rank - 1])
        dtype = self.rng.choice([np.float32, np.float64])
        self.x = self.values.normal(size=(*batch, channels, *lengths)).astype(dtype)
        if self.rng.random() < 0.5:
            self.x = np.moveaxis(np.moveaxis(self.x, len(batch), -1).copy(), -1, len(batch))

    def axes(self, low, high):
        return tuple(self.rng.randint(low, high) for _ in range(self.rank))

    def window(self, **more):
        return {"kernel": self.kernel, "stride": self.stride, "pad": self.padding, "ceil_mode": self.ceil} | more

    def check(self, op, window, function):
        """Holds our output and gradient against those of `function`, which PyTorch computes in float64."""
        x = torch.tensor(np.ascontiguousarray(self.x), dtype=torch.float64, requires_grad=True)
        y, window = function(x), window | {"layout": "first"}
        if op == "max":
            y, indices = y
            assert_array_equal(ndpool.max_pool_with_indices(self.x, **window)[1], indices.numpy())
        dy = self.values.normal(size=y.shape).astype(self.x.dtype)
        y.backward(torch.tensor(dy, dtype=torch.float64))
        forward, backward = getattr(ndpool, f"{op}_pool"), getattr(ndpool, f"{op}_pool_backward")
        pairs = (forward(self.x, **window), y), (backward(dy, self.x, **window), x.grad)
        tolerance = 500 * np.finfo(self.x.dtype).eps
        for got, expected in pairs:
            assert got.shape == expected.shape
            assert_allclose(got, expected.detach().numpy(), rtol=tolerance, atol=tolerance)


def maximum(layer):
    # Whole numbers make ties.
    layer.x = np.round(layer.x * 2) if layer.rng.random() < 0.5 else layer.x
    arguments = layer.kernel, layer.stride, layer.padding, layer.dilation, layer.ceil, True
    function = getattr(F, f"max_pool{layer.rank}d")
    layer.check("max", layer.window(dilation=layer.dilation), lambda x: function(x, *arguments))


def average(layer):
    counted, divisor = layer.rng.random() < 0.5, layer.rng.choice([0, 0, 1, 7]) if layer.rank > 1 else 0
    arguments = layer.kernel, layer.stride, layer.padding, layer.ceil, counted, *([divisor] if divisor else [])
    function = getattr(F, f"avg_pool{layer.rank}d")
    layer.check("avg", layer.window(count_padding=counted, divisor=divisor), lambda x: function(x, *arguments))


def adaptive(layer):
    op, output = layer.rng.choice(["max", "avg"]), layer.axes(1, layer.rng.choice([1, 5, 14]))
    window = {"output_size": output}
    function = getattr(F, f"adaptive_{op}_pool{layer.rank}d")
    layer.check(op, window, lambda x: function(x, output, *([True] if op == "max" else [])))


def norm(layer):
    # PyTorch takes no magnitudes, has no pads here, and scales a window that overhangs up to a whole one.
    layer.x, layer.padding, layer.ceil = np.abs(layer.x) + 0.1, (0,) * layer.rank, False
    p = layer.rng.choice([0.5, 1.0, 2.0, 3.0])
    arguments = (layer.kernel, layer.stride) if layer.rank > 1 else (*layer.kernel, *layer.stride)
    function = getattr(F, f"lp_pool{layer.rank}d")
    layer.check("lp", layer.window(p=p), lambda x: function(x, p, *arguments))


def unpool(layer):
    layer.ceil = False
    arguments = layer.kernel, layer.stride, layer.padding
    values, indices = ndpool.max_pool_with_indices(layer.x, **layer.window(layout="first"))
    function = getattr(F, f"max_unpool{layer.rank}d")
    expected = function(torch.tensor(values), torch.tensor(indices), *arguments, layer.x.shape[-layer.rank :])
    assert_array_equal(
        ndpool.max_unpool(values, indices, layer.x.shape, **layer.window(layout="first")), expected.numpy()
    )


class AgainstPyTorch(unittest.TestCase):
    def test_random_layers(self):
        torch.set_num_threads(1)
        for check in maximum, average, adaptive, norm, unpool:
            for seed in range(CASES):
                with self.subTest(check.__name__, seed=seed):
                    check(Layer(seed))
