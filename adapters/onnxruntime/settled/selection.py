"""Settled differences in rankings, filters, scatters and recurrent layers."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import RECURRENT, largest
from adapters.onnxruntime.recurrences import dequantized, layer
from adapters.onnxruntime.settled.kind import BOTH, EVALUATOR, RUNTIME, Case, is_finite, settled


@settled(RUNTIME, of="TopK")
def a_ranking_in_any_order(case: Case) -> bool:
    """Without `sorted` the order is undefined. Tilesmith and the evaluator sort anyway."""
    return not case.node.attribute("sorted", 1)


@settled(RUNTIME, of="TopK")
def ranking_nan(case: Case) -> bool:
    """It is the largest number in PyTorch and the evaluator. The runtime's order is then none."""
    return bool(np.isnan(case.node.operand(0)).any())


@settled(*BOTH, of="NonMaxSuppression")
def a_score_that_is_nan(case: Case) -> bool:
    """It has no place in either reader's order. Tilesmith ranks it first, as PyTorch does."""
    return bool(np.isnan(case.node.operand(1)).any())


@settled(EVALUATOR, of="NonMaxSuppression")
def areas_beyond_f32(case: Case) -> bool:
    """They overflow or underflow in PyTorch and the runtime too."""
    boxes = case.node.operand(0).astype(np.float64)
    return bool((np.abs(np.log2(np.abs(boxes[boxes != 0]))) > 60).any())


@settled(*BOTH, of="ScatterElements ScatterND")
def the_extreme_of_updates_with_nan(case: Case) -> Array | bool:
    """PyTorch passes it on. Both readers drop it or not, by its place among the updates."""
    node = case.node
    has_nan = any(np.isnan(x).any() for x in node.floats().values())
    return has_nan and node.attribute("reduction") in ("max", "min") and np.isnan(case.ours)


@settled(*BOTH, of="NonZero")
def the_indices_of_a_scalar(case: Case) -> bool:
    """The specification gives them no row. Both give one, as NumPy once did."""
    return case.node.operand(0).ndim == 0


@settled(*BOTH, of=" ".join(RECURRENT))
def terms_that_dwarf_a_gate(case: Case) -> bool:
    """Their rounding opens or shuts it, and a huge state multiplies the rounding of the gate."""
    node = case.node
    floats = {name: x.astype(np.float64) for name, x in node.floats().items()}
    operands = [(node.inputs | floats).get(name) for name in node.proto.input]
    given = {each.name: node.attribute(each.name) for each in node.proto.attribute}
    given["activations"] = [name.decode() for name in given.get("activations", [])]
    _, peak = layer(node.op, operands, given)
    return not all(size < 2.0**12 for size in (peak, *map(largest, floats.values())))


@settled(RUNTIME, of=" ".join(RECURRENT))
def a_softplus_that_overflows(case: Case) -> bool:
    """The runtime takes the exponential of a gate's whole argument."""
    has_one = b"Softplus" in case.node.attribute("activations", [])
    return has_one and case.theirs is not None and not is_finite(case.theirs)


@settled(RUNTIME, of=" ".join(RECURRENT))
def the_default_alpha_of_a_gate(case: Case) -> bool:
    """It is 1 for the operators of these names. The runtime takes 0."""
    named = {b"Affine", b"ThresholdedRelu"} & set(case.node.attribute("activations", []))
    return bool(named) and case.node.attribute("activation_alpha") is None


@settled(RUNTIME, of="DynamicQuantizeLSTM")
def states_rounded_to_8_bits(case: Case) -> Array | bool:
    """The runtime rounds the input and the hidden state, and each time step can amplify that."""
    node, x = case.node, case.node.operand(0)
    if case.theirs is None or case.exact is None or case.theirs.shape != case.exact.shape:
        return False
    if b"ThresholdedRelu" in node.attribute("activations", []):
        return True
    w, r = (
        largest(np.abs(dequantized(*map(node.operand, places))).sum(-1))
        for places in ((1, 8, 9), (2, 10, 11))
    )
    state = max(1, largest(case.exact), largest(node.operand(5)), largest(node.operand(6)))
    gain = state * (2 + r + largest(node.operand(7)))
    reach = (largest(x) * w + state * r) / 128 * state * np.power(gain, len(x) - 1.0)
    return np.asarray(np.abs(case.theirs - case.exact) <= reach)
