"""Settled differences in the range and the rounding of floats, in norms and in softmax."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import CAREFUL, NORMS, SUMS, largest, usual
from adapters.onnxruntime.readers import embeddings_of, is_float
from adapters.onnxruntime.settled.kind import (
    BOTH,
    EVALUATOR,
    RUNTIME,
    Case,
    bits_of_a_product,
    is_finite,
    settled,
)


@settled(*BOTH, unless_agreed=True)
def operands_that_are_not_finite(case: Case) -> bool:
    """The specification seldom says what they do."""
    return case.node.op != "Resize" and not is_finite(*case.node.floats().values())


@settled(EVALUATOR, of=" ".join(SUMS - NORMS))
def terms_at_the_end_of_f32(case: Case) -> bool:
    """They may overflow before they cancel, or before a mean divides them."""
    floats = case.node.floats().values()
    return any(largest(x[np.isfinite(x)]) > 2.0**120 for x in floats)


@settled(EVALUATOR, of="Conv ConvTranspose Einsum Gemm MatMul")
def products_beyond_f32(case: Case) -> bool:
    """They overflow or underflow in PyTorch too, whatever factor comes later."""
    sizes = [largest(x) for x in case.node.floats().values()]
    return bool(sum(abs(np.log2(size)) for size in sizes if size > 0) > 120)


@settled(RUNTIME)
def f64_without_a_kernel(case: Case) -> bool:
    """The runtime may have got its operands as f32."""
    return not case.node.fits_f32()


@settled(*BOTH, of="LpNormalization LpPool LRN ReduceL2 RMSNormalization " + " ".join(NORMS))
def powers_beyond_f64(case: Case) -> bool:
    """Both overflow or underflow on the way to a result that fits."""
    x = case.node.operand(0)
    return x.dtype == np.float64 and bool((np.abs(np.log2(np.abs(x[x != 0]))) > 240).any())


@settled(RUNTIME)
def huge_or_tiny_operands(case: Case) -> bool:
    """The runtime's formulas overflow, underflow or cancel, where f64 does not."""
    sizes = [np.abs(array[array != 0].astype(np.float64)) for array in case.node.floats().values()]
    return any(((size > 2.0**15) | (size < 2.0**-30)).any() for size in sizes)


@settled(EVALUATOR, of="Hardmax LogSoftmax Softmax")
def softmax_before_opset_13(case: Case) -> bool:
    """It runs over all axes from `axis` on. The evaluator takes that one alone."""
    return case.node.opset < 13


@settled(RUNTIME, of="LRN")
def lrn_after_a_large_channel(case: Case) -> bool:
    """The runtime slides one sum along, so a channel spoils those outside its window."""
    return largest(case.node.operand(0)) > min(16 * usual(case.node.operand(0)), 64)


@settled(RUNTIME, of="ReduceLogSumExp")
def log_sum_exp_that_overflows(case: Case) -> Array | bool:
    """The runtime does not always subtract the maximum."""
    return case.theirs is not None and np.isinf(case.theirs)


@settled(RUNTIME, of=" ".join(NORMS))
def a_mean_that_dwarfs_the_spread(case: Case) -> Array | bool:
    """The runtime scales before it subtracts the mean, or takes the variance in one pass."""
    if largest(case.node.operand(0)) > 16 or case.theirs is None or case.exact is None:
        return largest(case.node.operand(0)) > 16
    return np.asarray(~(np.abs(case.theirs - case.exact) > (1 + np.abs(case.exact)) / 16))


@settled(RUNTIME, of="EmbedLayerNormalization SkipLayerNormalization")
def a_fused_norm_far_from_zero(case: Case) -> bool:
    """Likewise, for the sum that it normalizes."""
    node = case.node
    if node.op == "SkipLayerNormalization":
        terms = [node.operand(place) for place in (0, 1, 4)]
    else:
        terms = [table[ids] for ids, table in embeddings_of(node)]
    rows = np.asarray(sum(term.astype(np.float64) for term in terms if term.size))
    return max(map(largest, terms)) > 16 * float(rows.std(-1).min())


@settled(RUNTIME, of="MeanVarianceNormalization")
def a_variance_of_nearly_zero(case: Case) -> Array:
    """Likewise, and its epsilon is too small to hide that."""
    x, axes = case.node.operand(0).astype(np.float64), case.node.attribute("axes", [0, 2, 3])
    is_flat = np.abs(x).max(tuple(axes), keepdims=True, initial=0) > 16 * x.std(
        tuple(axes), keepdims=True
    )
    return np.broadcast_to(is_flat, x.shape)


@settled(*BOTH, of="Conv ConvTranspose Einsum")
def infinity_among_factors_that_may_be_regrouped(case: Case) -> bool:
    """Whether a weight meets the padding's zeros, and in which order operands contract, is open."""
    node = case.node
    return not is_finite(*node.floats().values() if node.op == "Einsum" else [node.operand(1)])


@settled(*BOTH, of="LogSoftmax Softmax")
def a_row_that_is_not_finite(case: Case) -> Array | bool:
    """With NaN or an infinite maximum, PyTorch gives NaN for the whole row."""
    x = case.node.operand(0)
    return not is_finite(x[x != -np.inf]) and np.isnan(case.ours)


@settled(*BOTH, of="ReduceProd")
def a_partial_product_beyond_f32(case: Case) -> bool:
    """The order of the factors is open, and some orders overflow or underflow."""
    return is_float(case.ours) and bits_of_a_product(case) > 126


@settled(EVALUATOR, of="BatchNormalization")
def a_batch_variance_beyond_f32(case: Case) -> bool:
    """It is a value of the tensor's type before the momentum weighs it."""
    return case.place == 2 and largest(case.node.operand(0)) > 2.0**63


@settled(RUNTIME, of="AveragePool ReduceMean")
def a_mean_of_nothing(case: Case) -> Array | bool:
    """It is NaN in PyTorch, and 0 in the runtime."""
    if case.theirs is None or case.theirs.shape != case.ours.shape:
        return False
    is_empty = case.node.operand(0).size == 0 or case.node.op == "AveragePool"
    return is_empty and np.isnan(case.ours) & (case.theirs == 0)


@settled(EVALUATOR, of="BatchNormalization")
def a_scale_at_the_ends_of_f32(case: Case) -> bool:
    """Its quotient by the deviation has few bits, or overflows."""
    scale = case.node.operand(1).astype(np.float64)
    return bool((np.abs(np.log2(np.abs(scale[scale != 0]))) > 100).any())


@settled(*BOTH, of="BatchNormalization")
def a_distance_from_the_mean_beyond_f32(case: Case) -> Array | bool:
    """The specification subtracts the mean first. The runtime scales both before it does."""
    x, mean = (case.node.operand(place).astype(np.float64) for place in (0, 3))
    if case.place != 0 or x.ndim < 2:
        return False
    spread = mean.reshape(mean.shape + (1,) * (x.ndim - 1 - mean.ndim))
    return np.abs(x - spread) > np.finfo(np.float32).max


@settled(*BOTH, of=" ".join(NORMS))
def an_infinite_scale(case: Case) -> bool:
    """It makes NaN of an element at its mean, and an infinity of one that is a rounding away."""
    return not is_finite(case.node.operand(1))


@settled(RUNTIME, of="QuickGelu")
def the_tail_of_a_sigmoid(case: Case) -> Array | bool:
    """The runtime's is within a few roundings of 1, which leaves a small one few digits."""
    if case.theirs is None or case.theirs.shape != case.ours.shape:
        return False
    return np.asarray(np.abs(case.ours - case.theirs) <= 2.0**-22 * np.abs(case.node.operand(0)))


@settled(*BOTH, of="ReduceLogSum")
def the_logarithm_of_a_sum_that_cancels(case: Case) -> Array | bool:
    """The order of the terms is open, and decides on which side of 0 a rounding leaves it."""
    x = case.node.operand(0)
    if not is_float(x) or case.exact is None or case.exact.shape != case.ours.shape:
        return False
    sums = [np.nan_to_num(np.exp(log.astype(np.float64))) for log in (case.ours, case.exact)]
    return np.asarray((x < 0).any() & (np.maximum(*sums) <= CAREFUL * largest(x)))


@settled(*BOTH, of="HardSwish")
def the_foot_of_a_hard_swish_in_f64(case: Case) -> Array | bool:
    """Both have its slope as an f32, and so begin to rise a little after -3."""
    x = case.node.operand(0)
    return x.dtype == np.float64 and (np.abs(x + 3) < 2.0**-22) & (np.abs(case.ours) < 2.0**-22)
