"""Random filters, translated as docs/filters.md says, give the results of SciPy, OpenCV, Bottleneck and pandas."""

import os
import subprocess
import tempfile
import unittest

import bottleneck
import cv2
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import ndpool

SEEDS = [np.random.default_rng(seed) for seed in range(40)]
BORDERS = ("constant", "nearest", "reflect", "mirror", "wrap")


def ours(op, x, size, border="shrink", **options):
    return getattr(ndpool, f"{op}_filter")(x, size, border=border, **options)


def series_with_gaps(rng):
    x = rng.normal(size=(rng.integers(200, 3000), rng.integers(1, 5)))
    return np.where(rng.random(x.shape) < rng.choice([0, 0.02, 0.5]), np.nan, x), int(rng.integers(2, 200))


class Filters(unittest.TestCase):
    def test_scipy(self):
        for rng in SEEDS:
            x = rng.normal(size=rng.integers(8, 24, rng.integers(1, 4)))
            size, mode = rng.integers(1, 8, x.ndim), str(rng.choice(BORDERS))
            edge = {"mode": mode, "cval": 2.5}
            assert_array_equal(ours("max", x, size, mode, fill=2.5), ndimage.maximum_filter(x, size, **edge))
            assert_array_equal(ours("min", x, size, mode, fill=2.5), ndimage.minimum_filter(x, size, **edge))
            assert_allclose(ours("mean", x, size, mode, fill=2.5), ndimage.uniform_filter(x, size, **edge), atol=1e-13)
            assert_array_equal(ours("median", x, size | 1, mode, fill=2.5), ndimage.median_filter(x, size | 1, **edge))
        deviations = ndimage.generic_filter(x, np.std, size, mode="mirror")
        assert_allclose(ours("std", x, size, "mirror"), deviations, rtol=1e-13)

    def test_opencv(self):
        borders = {"nearest": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT, "mirror": cv2.BORDER_REFLECT_101}
        for rng in SEEDS:
            x = rng.integers(0, 256, (*rng.integers(30, 330, 2), 3), np.uint8)
            size, border, side = rng.integers(1, 16, 2), str(rng.choice(list(borders))), int(rng.integers(1, 9)) * 2 + 1
            box, edge = tuple(map(int, size[::-1])), {"borderType": borders[border]}
            assert_array_equal(ours("max", x, size), cv2.dilate(x, np.ones(size, np.uint8)))
            assert_array_equal(ours("min", x, size, border), cv2.erode(x, np.ones(size, np.uint8), **edge))
            assert_array_equal(
                ours("sum", x // 8, size, border), cv2.boxFilter(x // 8, -1, box, normalize=False, **edge)
            )
            assert_allclose(ours("mean", x, size, border).astype(int), cv2.blur(x, box, **edge), atol=1)
            assert_array_equal(ours("median", x, (side, side), "nearest"), cv2.medianBlur(x, side))

    def test_bottleneck(self):
        for rng in SEEDS:
            x, size = series_with_gaps(rng)
            least = int(rng.integers(1, size + 1))
            for op in ("max", "min", "sum", "mean", "var", "std", "median"):
                got = ours(op, x, size, axes=0, trailing=True, skip_nan=True, min_count=least)
                assert_allclose(got, getattr(bottleneck, f"move_{op}")(x, size, least, axis=0), atol=1e-6, err_msg=op)

    def test_pandas(self):
        for rng in SEEDS:
            (x, size), is_centred = series_with_gaps(rng), bool(rng.integers(2))
            rolling = pd.DataFrame(x).rolling(size, min_periods=2, center=is_centred)
            for op in ("max", "min", "sum", "mean", "var", "std", "median"):
                got = ours(
                    op, x, [size], skip_nan=True, trailing=not is_centred, unbiased=op in ("var", "std"), min_count=2
                )
                assert_allclose(got, getattr(rolling, op)(), atol=1e-6)

    def test_pads_are_those_of_numpy(self):
        for rng in SEEDS:
            x = rng.normal(size=rng.integers(1, 9, 3))
            widths = rng.integers(0, 20, (3, 2))
            for border, mode in zip(BORDERS, ("constant", "edge", "symmetric", "reflect", "wrap"), strict=True):
                assert_array_equal(ndpool.pad(x, widths, border=border), np.pad(x, widths, mode))
            assert_array_equal(ndpool.flip(x, (0, -1)), x[::-1, :, ::-1])

    def test_the_example_despeckles_a_photo_and_draws_the_picture(self):
        photo, example = SEEDS[0].integers(0, 256, (40, 50, 3), np.uint8), f"{os.environ['EXAMPLES']}/despeckle"
        with tempfile.TemporaryDirectory() as folder:
            cv2.imwrite(f"{folder}/in.ppm", photo)
            subprocess.run([example, f"{folder}/out.ppm", f"{folder}/in.ppm"], check=True)
            assert_array_equal(cv2.imread(f"{folder}/out.ppm"), cv2.medianBlur(photo, 3))
            subprocess.run([example, f"{folder}/sheet.pgm"], check=True)
            assert_allclose(cv2.imread(f"{folder}/sheet.pgm").astype(int), cv2.imread("docs/filters.png"), atol=1)
