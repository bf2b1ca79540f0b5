"""Settled differences in pools and convolutions."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.readers import Node
from adapters.onnxruntime.settled.kind import (
    BOTH,
    EVALUATOR,
    RUNTIME,
    Case,
    settled,
)

POOLS = "AveragePool LpPool MaxPool QLinearAveragePool"


def skips_cells(node: Node) -> bool:
    weights = node.operand(3 if node.op == "QLinearConv" else 1)
    kernel = np.array(node.attribute("kernel_shape", weights.shape[2:]))
    span = (kernel - 1) * node.attribute("dilations", 1) + 1
    return bool((span < node.attribute("strides", 1)).any())


def pads_to_same(node: Node) -> bool:
    return node.attribute("auto_pad") in ("SAME_UPPER", "SAME_LOWER")


@settled(*BOTH, of=POOLS)
def same_padding_with_dilations(case: Case) -> bool:
    """The runtime pads for the window without its dilations, and the evaluator may by chance."""
    return pads_to_same(case.node) and max(case.node.attribute("dilations", [1])) > 1


@settled(EVALUATOR, of=POOLS)
def a_pool_with_padding(case: Case) -> bool:
    """The evaluator's pools mix up the ends and the axes of their padding, or count it as data."""
    node = case.node
    return pads_to_same(node) or any(node.attribute("pads", [])) or node.attribute("ceil_mode") == 1


@settled(RUNTIME, of=POOLS)
def valid_padding_with_ceil_mode(case: Case) -> bool:
    """The runtime's output is longer than the operator's formula gives."""
    return bool(case.node.attribute("auto_pad") == "VALID" and case.node.attribute("ceil_mode"))


@settled(*BOTH, of="MaxPool")
def nan_in_a_max_pool(case: Case) -> bool:
    """PyTorch passes it on. Both drop it from some places of a window."""
    return bool(np.isnan(case.node.operand(0)).any())


@settled(*BOTH, of="ConvTranspose")
def a_transposed_kernel_below_its_stride(case: Case) -> bool:
    """With SAME padding the runtime's output is too short, and the evaluator's starts late."""
    return pads_to_same(case.node) and skips_cells(case.node)


@settled(EVALUATOR, of="ConvTranspose")
def a_transposed_output_shape(case: Case) -> bool:
    """The evaluator does not derive the padding from it."""
    return case.node.attribute("output_shape") is not None


@settled(EVALUATOR, of="ConvTranspose")
def transposed_groups(case: Case) -> bool:
    """The evaluator gives every group the first one's bias."""
    return bool(case.node.attribute("group", 1) > 1)


@settled(EVALUATOR, of="MaxPool")
def the_indices_of_a_max_pool(case: Case) -> bool:
    """They count through the whole tensor. With strides of 1 the evaluator's count in a channel."""
    return case.place == 1


@settled(*BOTH, of="MaxPool")
def the_index_of_no_maximum(case: Case) -> Array | bool:
    """A window of padding alone has none. Tilesmith gives -1."""
    return case.place == 1 and any(case.node.attribute("pads", [])) and case.ours == -1


@settled(*BOTH, of=f"Conv ConvInteger QLinearConv {POOLS}")
def same_padding_below_zero(case: Case) -> bool:
    """TensorFlow, whose models have it, pads by 0. Both start further in, in places that vary."""
    return pads_to_same(case.node) and skips_cells(case.node)


@settled(EVALUATOR, of="ConvInteger")
def a_zero_point_for_each_filter(case: Case) -> bool:
    """The evaluator lays it out for two spatial axes, however many there are."""
    return case.node.operand(3).size > 1 and case.ours.ndim != 4


@settled(EVALUATOR, of="QLinearConv")
def a_scale_for_each_filter(case: Case) -> bool:
    """Likewise."""
    return max(case.node.operand(4).size, case.node.operand(5).size) > 1 and case.ours.ndim != 4


@settled(RUNTIME, of="Col2Im")
def spread_columns_of_no_plane(case: Case) -> bool:
    """With one or three spatial axes, the runtime misplaces columns that are padded or dilated."""
    is_dilated = any(step != 1 for step in case.node.attribute("dilations", []))
    return case.ours.ndim != 4 and (is_dilated or any(case.node.attribute("pads", [])))


@settled(RUNTIME, of="QLinearAveragePool")
def a_quantized_average_beyond_the_padding(case: Case) -> bool:
    """The runtime counts such cells here, though not in the AveragePool that this stands for."""
    return bool(case.node.attribute("ceil_mode") and case.node.attribute("count_include_pad"))
