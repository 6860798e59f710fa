"""Random quantised averages of ONNX Runtime, translated as docs/pooling.md says."""

import random
import unittest

import numpy as np
import onnxruntime
from numpy.testing import assert_array_equal, assert_array_less
from onnx import helper, numpy_helper

import ndpool
from test_onnx import window_of

CASES = 300


def run(op_type, attributes, x, codings):
    names = "x_scale", "x_zero_point", "y_scale", "y_zero_point"
    node = helper.make_node(op_type, ["x", *names], ["y"], domain="com.microsoft", **attributes)
    inputs, outputs = ([helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), None)] for n in "xy")
    constants = [numpy_helper.from_array(np.array(value), name) for name, value in zip(names, codings, strict=True)]
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], op_type, inputs, outputs, constants)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).run(None, {"x": x})[0]


def sliding(rng, rank):
    kernel = [rng.randint(1, 5) for _ in range(rank)]
    attributes = {"kernel_shape": kernel, "strides": [rng.randint(1, k) for k in kernel]}
    attributes["count_include_pad"] = rng.randint(0, 1)
    if rng.random() < 0.3:
        return attributes | {"auto_pad": rng.choice([b"SAME_UPPER", b"SAME_LOWER", b"VALID"])}
    # With both of these, ONNX Runtime counts the overhang as padding.
    ceil_mode = 0 if attributes["count_include_pad"] else rng.randint(0, 1)
    return attributes | {"pads": [rng.randint(0, k // 2) for k in kernel * 2], "ceil_mode": ceil_mode}


def layer(op_type, seed):
    """The attributes, the input, and the scale and zero point of each side."""
    rng = random.Random(seed)
    rank, dtype, channels_last = rng.randint(1, 3), rng.choice([np.int8, np.uint8]), rng.randint(0, 1)
    attributes = {"channels_last": channels_last} | ({} if "Global" in op_type else sliding(rng, rank))
    sizes = [rng.randint(5, (60, 14, 8)[rank - 1]) for _ in range(rank)]
    sizes.insert(rank * channels_last, rng.choice([1, 3, 8, 21]))
    limits = np.iinfo(dtype).min, np.iinfo(dtype).max
    x = np.random.default_rng(seed).integers(*limits, (rng.randint(1, 2), *sizes), dtype, endpoint=True)
    scale, zero = np.float32(2 ** rng.uniform(-10, 2)), dtype(rng.randint(*limits))
    other = np.float32(scale * 2 ** rng.uniform(-2, 2)), dtype(rng.randint(*limits))
    return attributes, x, (scale, zero, *rng.choice([(scale, zero), other]))


def check(op_type, attributes, x, codings):
    window = window_of(op_type.removeprefix("QLinear"), attributes, x.ndim - 2)
    window["layout"] = "last" if attributes["channels_last"] else "first"
    named = dict(zip(("input_scale", "input_zero", "output_scale", "output_zero"), codings, strict=True))
    got, expected = ndpool.avg_pool_quantized(x, **named, **window), run(op_type, attributes, x, codings)
    assert got.shape == expected.shape
    # ONNX Runtime works in float32, so near a half it may round the other way.
    input_scale, input_zero, output_scale, _ = map(float, codings)
    exact = ndpool.avg_pool(x.astype(np.float64) - input_zero, **window) * (input_scale / output_scale)
    is_clear = np.abs(exact % 1 - 0.5) > 2**-10
    assert_array_equal(got[is_clear], expected[is_clear])
    assert_array_less(np.abs(got.astype(int) - expected), 2)


class AgainstOnnxRuntime(unittest.TestCase):
    def test_random_layers(self):
        for op_type in "QLinearAveragePool", "QLinearGlobalAveragePool":
            for seed in range(CASES):
                with self.subTest(op_type, seed=seed):
                    check(op_type, *layer(op_type, seed))
