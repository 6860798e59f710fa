"""Random reductions, translated as docs/reductions.md says, give PyTorch's and NumPy's results."""

import unittest

import numpy as np
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose, assert_array_equal

import ndpool


def cases():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=rng.integers(4, 20, rng.integers(1, 5))).astype(rng.choice(["f4", "f8"]))
        yield rng, x.transpose(rng.permutation(x.ndim))


class Reductions(unittest.TestCase):
    def test_statistics(self):
        for rng, x in cases():
            axes = tuple(rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)].tolist())
            t, gaps = torch.from_numpy(x), np.where(rng.permutation(x.size).reshape(x.shape) == 0, np.nan, x)
            for got, wanted in (
                (ndpool.sum(x, axes), t.sum(axes)),
                (ndpool.max(x, axes, keep_axes=True), t.amax(axes, True)),
                (ndpool.var(x, axes, unbiased=True), t.var(axes)),
                (ndpool.logsumexp(x, axes), t.logsumexp(axes)),
                (ndpool.norm(x, axes, p=1.5), torch.linalg.vector_norm(t, 1.5, axes)),
                (ndpool.mean(gaps, axes, skip_nan=True), np.nanmean(gaps, axes)),
                (ndpool.min(gaps, axes, skip_nan=True), np.nanmin(gaps, axes)),
                (ndpool.std(gaps, axes, skip_nan=True), np.nanstd(gaps, axes)),
            ):
                assert_allclose(got, np.asarray(wanted), rtol=1e-4, atol=1e-4, strict=True)

    def test_along_one_axis(self):
        for rng, x in cases():
            t, axis = torch.from_numpy(x), int(rng.integers(-x.ndim, x.ndim))
            for name in "argmax", "argmin", "softmax", "log_softmax":
                torch.testing.assert_close(getattr(ndpool, name)(t, axis), getattr(t, name)(axis))
            assert_array_equal(ndpool.topk(x, 3, axis), t.topk(3, axis))

    def test_norms_of_layers(self):
        for rng, x in cases():
            naxes = int(rng.integers(1, x.ndim + 1))
            t, w, b = map(torch.from_numpy, (x, *rng.normal(size=(2, *x.shape[-naxes:])).astype(x.dtype)))
            torch.testing.assert_close(
                ndpool.layer_norm(t, w, b, naxes=naxes, epsilon=0.1), F.layer_norm(t, w.shape, w, b, 0.1)
            )
            torch.testing.assert_close(ndpool.rms_norm(t, w, naxes=naxes, epsilon=0.1), F.rms_norm(t, w.shape, w, 0.1))
