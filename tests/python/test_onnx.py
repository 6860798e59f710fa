"""The pooling cases that come with the onnx package, translated as docs/pooling.md says."""

import importlib
import unittest

import onnx
from numpy.testing import assert_allclose, assert_array_equal
from onnx.backend.test.case import node as node_cases

import client
import ndpool_arrays as ours

OPS = {"MaxPool": "max", "AveragePool": "avg", "LpPool": "lp", "GlobalMaxPool": "max", "GlobalAveragePool": "avg"}
MODES = {b"NOTSET": client.EXPLICIT, b"VALID": client.EXPLICIT}
MODES |= {b"SAME_UPPER": client.SAME_UPPER, b"SAME_LOWER": client.SAME_LOWER}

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
    common = {"rank": rank, "layout": client.CHANNELS_FIRST}
    if op_type.startswith("Global"):
        return client.Window(**common, mode=client.ADAPTIVE, output=(1,) * rank)
    flags = client.CEIL_MODE * attributes.get("ceil_mode", 0)
    flags |= client.COUNT_PADDING * attributes.get("count_include_pad", 0)
    if op_type.startswith("Max"):
        flags |= client.INDEX_WHOLE_TENSOR | client.INDEX_COLUMN_MAJOR * attributes.get("storage_order", 0)
    pads = tuple(attributes.get("pads", ()))
    return client.Window(
        **common,
        mode=MODES[attributes.get("auto_pad", b"NOTSET")],
        flags=flags,
        kernel=tuple(attributes["kernel_shape"]),
        stride=tuple(attributes.get("strides", (1,) * rank)),
        dilation=tuple(attributes.get("dilations", ())),
        pad_begin=pads[:rank],
        pad_end=pads[rank:],
    )


def check(node, inputs, expected):
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    x = inputs[0]
    window = window_of(node.op_type, attributes, x.ndim - 2)
    if node.op_type == "MaxUnpool":
        got = ours.unpool(x, inputs[1], expected[0].shape, window)
    elif len(expected) == 2:
        got, indices = ours.forward("max", x, window, indices=True)
        assert_array_equal(indices, expected[1])
    else:
        p = [float(attributes.get("p", 2))] if node.op_type == "LpPool" else []
        got = ours.forward(OPS[node.op_type], x, window, *p)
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
