"""Random reductions, translated as docs/reductions.md says, give PyTorch's and NumPy's results."""

import unittest

import numpy as np
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose, assert_array_equal

from client import KEEP_AXES, SKIP_NAN, UNBIASED, Tensor, call


def ours(name, like, *arguments):
    out = np.empty_like(np.asarray(like))
    operands = (Tensor(each) if isinstance(each, np.ndarray) and each.dtype.kind == "f" else each for each in arguments)
    call(f"tensor_{name}", None, Tensor(out), *operands)
    return out


def cases():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=rng.integers(4, 20, rng.integers(1, 5))).astype(rng.choice(["f4", "f8"]))
        yield rng, x.transpose(rng.permutation(x.ndim))


class Reductions(unittest.TestCase):
    def test_statistics(self):
        for rng, x in cases():
            axes = tuple(rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)].tolist())
            t, along = torch.from_numpy(x), (len(axes), np.array(axes, np.intc))
            gaps = np.where(rng.permutation(x.size).reshape(x.shape) == 0, np.nan, x)
            for name, input, flags, more, wanted in (
                ("sum", x, 0, (), t.sum(axes, True)),
                ("max", x, 0, (), t.amax(axes, True)),
                ("var", x, UNBIASED, (), t.var(axes, keepdim=True)),
                ("logsumexp", x, 0, (), t.logsumexp(axes, True)),
                ("norm", x, 0, (1.5,), torch.linalg.vector_norm(t, 1.5, axes, True)),
                ("mean", gaps, SKIP_NAN, (), np.nanmean(gaps, axes, keepdims=True)),
                ("min", gaps, SKIP_NAN, (), np.nanmin(gaps, axes, keepdims=True)),
                ("std", gaps, SKIP_NAN, (), np.nanstd(gaps, axes, keepdims=True)),
            ):
                got = ours(name, wanted, input, *along, flags | KEEP_AXES, *more)
                assert_allclose(got, wanted, rtol=1e-4, atol=1e-4, err_msg=name)

    def test_along_one_axis(self):
        for rng, x in cases():
            t, axis = torch.from_numpy(x), int(rng.integers(-x.ndim, x.ndim))
            for name in "argmax", "argmin":
                wanted = getattr(t, name)(axis, True)
                assert_array_equal(ours(name, wanted, x, axis, KEEP_AXES), wanted)
            for name in "softmax", "log_softmax":
                assert_allclose(ours(name, x, x, axis), getattr(t, name)(axis), rtol=1e-5, atol=1e-6)
            best, places = t.topk(3, axis)
            indices = np.empty(places.shape, np.int64)
            assert_array_equal(ours("topk", best, Tensor(indices), x, axis, 3), best)
            assert_array_equal(indices, places)

    def test_norms_of_layers(self):
        for rng, x in cases():
            naxes = int(rng.integers(1, x.ndim + 1))
            weight, bias = rng.normal(size=(2, *x.shape[-naxes:])).astype(x.dtype)
            t, w, b = map(torch.from_numpy, (x, weight, bias))
            assert_allclose(ours("layer_norm", x, x, naxes, weight, bias, 0.1), F.layer_norm(t, w.shape, w, b, 0.1), atol=1e-5)
            assert_allclose(ours("rms_norm", x, x, naxes, weight, 0.1), F.rms_norm(t, w.shape, w, 0.1), atol=1e-5)
