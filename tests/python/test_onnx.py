"""The pooling cases that come with the onnx package, translated as docs/pooling.md says."""

import importlib
import unittest

import onnx
from numpy.testing import assert_allclose, assert_array_equal
from onnx.backend.test.case import node as node_cases

import ndpool

OPS = {"MaxPool": "max", "AveragePool": "avg", "LpPool": "lp", "GlobalMaxPool": "max", "GlobalAveragePool": "avg"}
MODES = {b"VALID": "valid", b"SAME_UPPER": "same", b"SAME_LOWER": "same_lower"}

LEFT_OUT = {
    # Its averages count the overhang of ceil mode as padding. ONNX Runtime, PyTorch and ndpool do not.
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    # Four pooled axes.
    "test_maxunpool_export_4d",
}


def cases():
    """Importing an operator's module makes its cases. `collect_testcases` would make every operator's."""
    for operator in *OPS, "MaxUnpool":
        importlib.import_module(f"{node_cases.__name__}.{operator.lower()}")
    return [case for case in node_cases._NodeTestCases if case.name not in LEFT_OUT]


def window_of(op_type, attributes, rank):
    if op_type.startswith("Global"):
        return {"layout": "first", "output_size": (1,) * rank}
    pads = attributes.get("pads", (0, 0) * rank)
    return {
        "layout": "first",
        "kernel": attributes["kernel_shape"],
        "stride": attributes.get("strides", 1),
        "dilation": attributes.get("dilations", 1),
        "pad": MODES.get(attributes.get("auto_pad"), list(zip(pads[:rank], pads[rank:], strict=True))),
        "ceil_mode": attributes.get("ceil_mode"),
        "count_padding": attributes.get("count_include_pad"),
        "index_whole_tensor": op_type.startswith("Max"),
        "index_column_major": attributes.get("storage_order"),
    }


def check(node, inputs, expected):
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    x = inputs[0]
    window = window_of(node.op_type, attributes, x.ndim - 2)
    if node.op_type == "MaxUnpool":
        got = ndpool.max_unpool(x, inputs[1], expected[0].shape, **window)
    elif len(expected) == 2:
        got, indices = ndpool.max_pool_with_indices(x, **window)
        assert_array_equal(indices, expected[1])
    else:
        p = {"p": attributes.get("p", 2)} if node.op_type == "LpPool" else {}
        got = getattr(ndpool, f"{OPS[node.op_type]}_pool")(x, **window, **p)
    assert got.shape == expected[0].shape
    # Some cases give their values to four decimals.
    assert_allclose(got, expected[0], rtol=1e-5, atol=1e-4)


class AgainstOnnx(unittest.TestCase):
    def test_the_cases_of_the_package(self):
        found = cases()
        self.assertEqual({case.model.graph.node[0].op_type for case in found}, {*OPS, "MaxUnpool"})
        for case in found:
            for inputs, expected in case.data_sets:
                with self.subTest(case.name):
                    check(case.model.graph.node[0], inputs, expected)
