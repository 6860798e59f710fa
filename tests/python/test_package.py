"""What the package itself adds: kinds of array, `out`, numbers, errors and threads."""

import importlib.metadata
import re
import threading
import tracemalloc
import unittest
from pathlib import Path

import numpy as np
import torch
from numpy.testing import assert_array_equal

import ndpool

X = np.arange(24, dtype="f4").reshape(4, 6)


class Package(unittest.TestCase):
    def test_it_has_every_function_that_computes(self):
        header = Path("include/ndpool.h").read_text()
        computing = re.findall(r"^ndpool_status tensor_(\w+)\(.*\*(?:x|window)[,)]", header, re.MULTILINE)
        names = {name.removesuffix("_scalar") for name in computing} - {"pool_sizes"}
        self.assertGreater(len(names), 90)
        self.assertEqual(names - set(ndpool.__all__), set())
        self.assertEqual(ndpool.__version__, importlib.metadata.version("ndpool"))

    def test_every_kind_of_view(self):
        record = np.zeros(X.shape, [("tag", "u1"), ("value", "f4")])
        record["value"] = X
        views = X.T, X[::-1, ::-2], X.astype(">f4"), record["value"], np.broadcast_to(X[0], (3, 6)), X[:0], X[1, 1, ...]
        for view in views:
            assert_array_equal(ndpool.neg(view), np.asarray(-view, "f4"), strict=True)
        for out in X.copy()[::-1], X.astype(">f4"), record["value"], np.empty((6, 4), "f4").T:
            self.assertIs(ndpool.sqr(X, out=out), out)
            assert_array_equal(out, X * X)
        assert_array_equal(ndpool.sum([[1, 2], [3, 4]], 0), [4, 6])
        assert_array_equal(ndpool.sum(X > 20), np.array(3), strict=True)

    def test_nothing_is_copied(self):
        x = np.ones((1000, 1000)).T[::2]
        tracemalloc.start()
        ndpool.add(x, 1, out=x)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, 20_000)
        self.assertEqual(x.base.sum(), 1.5e6)

    def test_pytorch(self):
        x = torch.randn(2, 3, 8, 8, generator=torch.manual_seed(0)).bfloat16().to(memory_format=torch.channels_last)
        y = ndpool.max_pool(x, (3, 3), stride=2, pad=1, layout="first")
        self.assertTrue(
            torch.equal(y, torch.max_pool2d(x, 3, 2, 1)) and y.is_contiguous(memory_format=torch.channels_last)
        )
        self.assertTrue(torch.equal(ndpool.max2(0, x), x.relu()))
        version = y._version
        self.assertIs(ndpool.neg(y, out=y), y)
        self.assertGreater(y._version, version)
        self.assertEqual(ndpool.sum(torch.tensor([1j]).conj()).item(), -1j)
        self.assertRaisesRegex(TypeError, "detach", ndpool.exp, torch.ones(1, requires_grad=True))
        self.assertRaisesRegex(TypeError, "on meta", ndpool.exp, torch.ones(1, device="meta"))

    def test_numbers(self):
        assert_array_equal(ndpool.sub(1, X), 1 - X, strict=True)
        assert_array_equal(ndpool.where(X > 2, X, np.nan), np.where(X > 2, X, np.nan))
        assert_array_equal(ndpool.where(X > 2, 0.5, -1), np.where(X > 2, 0.5, -1))
        assert_array_equal(ndpool.clamp(X, high=3), X.clip(None, 3))
        assert_array_equal(ndpool.add(np.array([0]), 2**53 + 1), [2**53 + 1])
        self.assertRaisesRegex(ValueError, "0.5", ndpool.max2, np.array([1]), 0.5)

    def test_errors_name_their_cause_and_change_nothing(self):
        out, frozen = X.copy(), np.broadcast_to(X, X.shape)
        for error, words, call in (
            (ValueError, "tensor_max_pool: ", lambda: ndpool.max_pool(X, (9,))),
            (TypeError, r"as in \(2, 2\)", lambda: ndpool.max_pool(X, 2)),
            (TypeError, "'padding' is no keyword", lambda: ndpool.max_pool(X, (2,), padding=1)),
            (ValueError, "stride is 0", lambda: ndpool.max_pool(X, (2,), stride=0)),
            (ValueError, r"out has the shape \(4, 6\)", lambda: ndpool.max_pool(X, (2,), out=out)),
            (ValueError, "read-only", lambda: ndpool.neg(X, out=frozen)),
            (TypeError, "float64", lambda: ndpool.neg(X.astype("f8"), out=out)),
            (TypeError, "x is uint32", lambda: ndpool.neg(X.astype("u4"))),
            (TypeError, "masked", lambda: ndpool.neg(np.ma.array(X))),
            (TypeError, "int32", lambda: ndpool.var_filter(X.astype("i4"), 3)),
            (ValueError, "border is 'edge'", lambda: ndpool.max_filter(X, 3, border="edge", out=out)),
            (ValueError, r"axes is \(0, -2\)", lambda: ndpool.max_filter(X, 3, axes=(0, -2), out=out)),
            (ValueError, r"size\[0\] is -3", lambda: ndpool.max_filter(X, -3, out=out)),
            (ValueError, "64 bits", lambda: ndpool.max_filter(X, 2**64, out=out)),
            (ValueError, r"axes\[0\] is 2", lambda: ndpool.sum(X, 2)),
            (TypeError, "must be a pair", lambda: ndpool.topk(X, 6, out=out)),
            (ValueError, "shape is", lambda: ndpool.max_unpool(X, X.astype("i8"), (-1, 6), (2,))),
            (ValueError, "k is 1000000000000", lambda: ndpool.topk(X, 10**12)),
            (MemoryError, "", lambda: ndpool.neg(np.broadcast_to(X[0, 0], (2**50,)))),
        ):
            self.assertRaisesRegex(error, words, call)
        assert_array_equal(out, X)

    def test_another_thread_runs_during_a_call(self):
        self.addCleanup(ndpool.set_threads, 0)
        ndpool.set_threads(1)
        self.assertEqual(ndpool.get_threads(), 1)
        x = np.random.default_rng(0).random(4_000_000) + 1
        out, saw_it_half_done = np.zeros_like(x), False
        worker = threading.Thread(target=lambda: ndpool.median_filter(x, 101, out=out))
        worker.start()
        while worker.is_alive():
            saw_it_half_done |= out[len(x) // 3] > 0 and out[2 * len(x) // 3] == 0
        self.assertTrue(saw_it_half_done)
