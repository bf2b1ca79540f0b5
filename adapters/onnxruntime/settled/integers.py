"""Settled differences in integers, indices and quantization."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import largest
from adapters.onnxruntime.readers import is_float
from adapters.onnxruntime.settled.kind import (
    BOTH,
    EVALUATOR,
    RUNTIME,
    Case,
    bits_of_a_product,
    settled,
)

ARITHMETIC = """Einsum Gemm MatMul Pow Range ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin
    ReduceProd ReduceSum ReduceSumSquare Shrink"""


@settled(*BOTH, of="Cast CastLike")
def a_float_beyond_an_integer_type(case: Case) -> Array | bool:
    """It is undefined. Tilesmith saturates."""
    x = case.node.operand(0)
    if not is_float(x) or case.ours.dtype.kind not in "iu":
        return False
    wide, limits = x.astype(np.float64), np.iinfo(case.ours.dtype)
    return ~((wide > limits.min - 1.0) & (wide < limits.max + 1.0))


@settled(*BOTH, of="QuantizeLinear")
def quantizing_nan(case: Case) -> Array:
    """No integer is nearest."""
    return np.asarray(np.isnan(case.node.operand(0)))


@settled(*BOTH, of="DynamicQuantizeLinear DynamicQuantizeMatMul")
def a_range_that_is_not_finite(case: Case) -> bool:
    """No scale fits it."""
    return not largest(case.node.operand(0)) < 2.0**127


@settled(*BOTH, of="DynamicQuantizeLinear")
def a_zero_point_of_zero_over_zero(case: Case) -> bool:
    """The scale has underflowed, and both cast a NaN. With nothing below 0, Tilesmith gives 0."""
    x = case.node.operand(0)
    return case.place == 2 and 0 < largest(x) < 255 * 2.0**-150 and bool((x >= 0).all())


@settled(*BOTH, of="Div Mod")
def integer_division_by_zero(case: Case) -> Array | bool:
    """It is undefined."""
    return not is_float(case.ours) and np.broadcast_to(case.node.operand(1) == 0, case.ours.shape)


@settled(RUNTIME, of=ARITHMETIC)
def integers_by_way_of_floats(case: Case) -> bool:
    """The runtime rounds or saturates what the specification keeps in integers."""
    if is_float(case.ours):
        return False
    if case.node.op == "ReduceProd":
        return bits_of_a_product(case) > 24
    operand = max(map(largest, case.node.inputs.values()))
    return max(largest(case.ours), operand**2 * case.node.operand(0).size) > 2**24


@settled(*BOTH, of="Pow ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean Shrink")
def integers_that_overflow_on_the_way(case: Case) -> bool:
    """No word says in which type these are computed."""
    if is_float(case.ours):
        return False
    x, limits = case.node.operand(0).astype(np.float64), np.iinfo(case.ours.dtype)
    match case.node.op:
        case "Pow":
            reach = x ** case.node.operand(1).astype(np.float64)
        case "Shrink":
            bias = abs(case.node.attribute("bias", 0))
            reach = np.where(x - bias < limits.min, np.inf, np.abs(x) + bias)
        case op:
            reach = np.sum(np.abs(x) ** (2 if op == "ReduceL2" else 1))
    return not largest(reach) <= min(limits.max, 2**53)


@settled(EVALUATOR, of="OneHot")
def one_hot_of_a_fraction(case: Case) -> bool:
    """The indices and the depth are cast to integers first. The evaluator rounds them, or not."""
    return is_float(case.node.operand(0)) or is_float(case.node.operand(1))


@settled(*BOTH, of="OneHot")
def one_hot_of_a_negative_index_in_opset_9(case: Case) -> bool:
    """It is out of range there, and gives no hot value. Both count from the end."""
    return case.node.opset < 11 and bool((case.node.operand(0) < 0).any())


@settled(EVALUATOR, of="QuantizeLinear")
def quantizing_a_huge_quotient(case: Case) -> bool:
    """It saturates. The evaluator casts to int32 first, even where f16 has overflowed."""
    scales = np.abs(case.node.operand(1).astype(np.float64))
    return not largest(case.node.operand(0)) < 2.0**15 * scales.min(initial=1)


@settled(RUNTIME, of="SequenceAt")
def split_with_keepdims(case: Case) -> bool:
    """`keepdims` counts only without `split`. The runtime always obeys it."""
    return len(case.node.model.graph.node[0].input) > 1


@settled(EVALUATOR, of="MaxPool Resize")
def a_choice_among_large_integers(case: Case) -> bool:
    """The evaluator takes them as f64."""
    return not is_float(case.ours) and largest(case.ours) > 2**53


@settled(EVALUATOR, of="MatMulInteger")
def a_zero_point_for_each_row(case: Case) -> bool:
    """The evaluator lays it along the columns."""
    return case.node.operand(2).ndim == 1 and case.node.operand(2).size > 1


@settled(RUNTIME, of="QuantizeLinear")
def a_quotient_in_16_bits(case: Case) -> bool:
    """The scale's type, or `precision`, is that of the division. The runtime divides in f32."""
    return case.node.operand(1).itemsize == 2 or case.node.attribute("precision", 0) > 1


@settled(*BOTH, of="ReduceLogSum ReduceLogSumExp ReduceMean")
def no_integer_result(case: Case) -> bool:
    """None stands for a mean of nothing, or for the logarithm of a sum that is not positive."""
    x = case.node.operand(0)
    has_none = x.size == 0 or (case.node.op == "ReduceLogSum" and x.min() <= 0)
    return not is_float(case.ours) and bool(has_none)


@settled(EVALUATOR, of="Gemm")
def a_gemm_of_large_integers(case: Case) -> bool:
    """The evaluator multiplies by `alpha` as a float, so they neither stay exact nor wrap."""
    a, b, c = (largest(case.node.operand(place)) for place in range(3))
    reach = 4 * (a * b * max(case.node.operand(0).shape) + c)
    return not is_float(case.ours) and reach > min(np.iinfo(case.ours.dtype).max, 2**53)


@settled(RUNTIME, of="MatMulInteger")
def an_empty_integer_product(case: Case) -> bool:
    """It is 0. The runtime never writes it."""
    return case.node.operand(0).size == 0


REQUANTIZING = """DynamicQuantizeLinear QGemm QLinearAdd QLinearAveragePool QLinearConcat
    QLinearConv QLinearGlobalAveragePool QLinearLeakyRelu QLinearMatMul QLinearMul QLinearSigmoid
    QLinearSoftmax QLinearWhere"""


@settled(*BOTH, of=REQUANTIZING)
def a_tie_between_two_steps(case: Case) -> Array | bool:
    """No word says in which order the scales apply, and their roundings decide a tie.

    Rounding in the wrong direction would move half of all elements, and is not of this kind.
    """
    others = [x for x in (case.exact, case.theirs) if x is not None]
    if is_float(case.ours) or not others or any(x.shape != case.ours.shape for x in others):
        return False
    gaps = np.max([np.abs(case.ours.astype(np.int64) - x) for x in others], axis=0)
    node = case.node
    # On its own grid, every other mean of two cells is a tie.
    has_many_ties = node.op.endswith("Pool") and node.operand(1) == node.operand(3)
    are_few = np.count_nonzero(gaps) <= max(4, gaps.size / 3)
    return np.asarray((gaps <= 1) & (are_few or has_many_ties))


BYTE_PRODUCTS = """ConvInteger DynamicQuantizeLSTM DynamicQuantizeMatMul MatMulInteger
    MatMulIntegerToFloat QAttention QGemm QLinearConv QLinearMatMul"""


@settled(RUNTIME, of=BYTE_PRODUCTS)
def two_products_of_bytes_beyond_16_bits(case: Case) -> bool:
    """On a CPU without VNNI, the runtime adds pairs of u8 times i8 in an i16 that saturates."""
    node = case.node
    data, weights = node.operand(0), node.operand(3 if node.op.startswith(("QG", "QL")) else 1)
    most = 255 if is_float(data) else largest(data)
    is_mixed = data.dtype != np.int8 and weights.dtype == np.int8
    return is_mixed and 2 * most * largest(weights) >= 2**15
