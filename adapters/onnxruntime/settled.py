"""The kinds of case on which the two readers differ, and which of them is then set aside.

Each is settled by the specification's words, or else by what PyTorch computes. A difference of no
kind in this list is a finding, blamed on `readers`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import NORMS, SUMS, largest, usual
from adapters.onnxruntime.readers import Node, is_float

EVALUATOR, RUNTIME = "evaluator", "runtime"
BOTH = (EVALUATOR, RUNTIME)
ARITHMETIC = """Einsum Gemm MatMul Pow Range ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin
    ReduceProd ReduceSum ReduceSumSquare Shrink"""
POOLS = "AveragePool LpPool MaxPool"


@dataclass
class Case:
    node: Node
    place: int
    ours: Array
    exact: Array | None
    theirs: Array | None


Where = Callable[[Case], Array | bool]


@dataclass
class Kind:
    name: str
    operators: list[str]
    set_aside: tuple[str, ...]
    where: Where
    unless_agreed: bool

    def concerns(self, op: str) -> bool:
        return not self.operators or op in self.operators


SETTLED: list[Kind] = []


def settled(*set_aside: str, of: str = "", unless_agreed: bool = False) -> Callable[[Where], None]:
    """Lists a function that says which elements are of its kind. `of` names the operators."""

    def add(where: Where) -> None:
        name = where.__name__.replace("_", " ")
        SETTLED.append(Kind(name, of.split(), set_aside, where, unless_agreed))

    return add


def is_finite(*operands: Array) -> bool:
    return all(np.isfinite(operand).all() for operand in operands)


def interpolates(node: Node) -> bool:
    return bool(node.attribute("mode", "nearest") != "nearest")


def differs_by_a_slight_weight(case: Case, rounding: float = 0) -> Array | bool:
    if case.exact is None or case.exact.shape != case.ours.shape:
        return True
    gap = np.abs(case.ours.astype(np.float64) - case.exact.astype(np.float64))
    x = case.node.operand(0)
    return np.asarray(gap <= rounding + 1e-5 * largest(x[np.isfinite(x)]))


def has_rounded_scale(node: Node) -> bool:
    return bool((node.operand(1 if node.opset < 11 else 2) % 2**-10 != 0).any())


def bits_of_a_product(case: Case) -> float:
    """The most that the factors of one result can move its exponent."""
    x = case.node.operand(0).astype(np.float64)
    bits = np.sort(np.abs(np.log2(np.abs(x[np.isfinite(x) & (x != 0)]))))[::-1]
    return float(bits[: x.size // max(case.ours.size, 1)].sum())


def skips_cells(node: Node) -> bool:
    kernel = np.array(node.attribute("kernel_shape", node.operand(1).shape[2:]))
    span = (kernel - 1) * node.attribute("dilations", 1) + 1
    return bool((span < node.attribute("strides", 1)).any())


def pads_to_same(node: Node) -> bool:
    return node.attribute("auto_pad") in ("SAME_UPPER", "SAME_LOWER")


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


@settled(*BOTH, of="Div Mod")
def integer_division_by_zero(case: Case) -> Array | bool:
    """It is undefined."""
    return not is_float(case.ours) and np.broadcast_to(case.node.operand(1) == 0, case.ours.shape)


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


@settled(RUNTIME, of=ARITHMETIC)
def integers_by_way_of_floats(case: Case) -> bool:
    """The runtime rounds or saturates what the specification keeps in integers."""
    values = [case.ours, *case.node.inputs.values()]
    is_long_product = case.node.op == "ReduceProd" and bits_of_a_product(case) > 24
    return not is_float(case.ours) and (is_long_product or max(map(largest, values)) > 2**24)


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


@settled(RUNTIME, of=" ".join(NORMS))
def a_mean_that_dwarfs_the_spread(case: Case) -> Array | bool:
    """The runtime scales before it subtracts the mean, or takes the variance in one pass."""
    if largest(case.node.operand(0)) > 16 or case.theirs is None or case.exact is None:
        return largest(case.node.operand(0)) > 16
    return np.asarray(~(np.abs(case.theirs - case.exact) > (1 + np.abs(case.exact)) / 16))


@settled(*BOTH, of="Conv ConvTranspose Einsum")
def infinity_among_factors_that_may_be_regrouped(case: Case) -> bool:
    """Whether a weight meets the padding's zeros, and in which order operands contract, is open."""
    node = case.node
    return not is_finite(*node.floats().values() if node.op == "Einsum" else [node.operand(1)])


@settled(*BOTH, of="ConvTranspose")
def a_transposed_kernel_below_its_stride(case: Case) -> bool:
    """With SAME padding the runtime's output is too short, and the evaluator's starts late."""
    return pads_to_same(case.node) and skips_cells(case.node)


@settled(EVALUATOR, of="ConvTranspose")
def a_transposed_output_shape(case: Case) -> bool:
    """The evaluator does not derive the padding from it."""
    return case.node.attribute("output_shape") is not None


@settled(EVALUATOR, of="QuantizeLinear")
def quantizing_a_huge_quotient(case: Case) -> bool:
    """It saturates. The evaluator casts to int32 first, even where f16 has overflowed."""
    scales = np.abs(case.node.operand(1).astype(np.float64))
    return not largest(case.node.operand(0)) < 2.0**15 * scales.min(initial=1)


@settled(RUNTIME, of="SequenceAt")
def split_with_keepdims(case: Case) -> bool:
    """`keepdims` counts only without `split`. The runtime always obeys it."""
    return len(case.node.model.graph.node[0].input) > 1


@settled(*BOTH, of="Resize")
def an_interpolated_integer(case: Case) -> Array | bool:
    """No word says how it is rounded. Tilesmith takes the nearest, as PyTorch does for bytes."""
    is_of_it = not is_float(case.ours) and interpolates(case.node)
    if is_of_it and largest(case.node.operand(0)) > 2**53:
        return True
    return is_of_it and differs_by_a_slight_weight(case, rounding=1)


@settled(EVALUATOR, of="Resize")
def nearest_with_exclude_outside(case: Case) -> bool:
    """It concerns weights. The evaluator lets it drop the nearest cell too."""
    return not interpolates(case.node) and case.node.attribute("exclude_outside") == 1


@settled(RUNTIME, of="Resize")
def an_aspect_ratio_on_a_negative_axis(case: Case) -> bool:
    """The runtime passes over that axis."""
    keeps_ratio = case.node.attribute("keep_aspect_ratio_policy", "stretch") != "stretch"
    return bool(keeps_ratio and min(case.node.attribute("axes", [0])) < 0)


@settled(EVALUATOR, of="Resize")
def nearest_by_a_rounded_scale(case: Case) -> bool:
    """PyTorch and the runtime divide in f32, so 1 / 0.2 is the cell 5. In f64 it falls short."""
    return not interpolates(case.node) and has_rounded_scale(case.node)


@settled(EVALUATOR, of="Resize")
def a_slight_weight(case: Case) -> Array | bool:
    """Likewise a neighbour gets a weight of 1e-8 for 0. And some of its weights are f32."""
    if not interpolates(case.node):
        return False
    if has_rounded_scale(case.node) and not is_finite(case.node.operand(0)):
        return True
    return differs_by_a_slight_weight(case)


@settled(RUNTIME, of="Resize")
def a_crop_at_scale_one(case: Case) -> bool:
    """The runtime does not crop an axis that keeps its extent."""
    crops = case.node.attribute("coordinate_transformation_mode") == "tf_crop_and_resize"
    return crops and any(np.equal(case.ours.shape, case.node.operand(0).shape))


@settled(EVALUATOR, of="ConvTranspose")
def transposed_groups(case: Case) -> bool:
    """The evaluator gives every group the first one's bias."""
    return bool(case.node.attribute("group", 1) > 1)


@settled(EVALUATOR, of="MaxPool")
def the_indices_of_a_max_pool(case: Case) -> bool:
    """They count through the whole tensor. With strides of 1 the evaluator's count in a channel."""
    return case.place == 1


@settled(*BOTH, of="LogSoftmax Softmax")
def a_row_that_is_not_finite(case: Case) -> Array | bool:
    """With NaN or an infinite maximum, PyTorch gives NaN for the whole row."""
    x = case.node.operand(0)
    return not is_finite(x[x != -np.inf]) and np.isnan(case.ours)


@settled(*BOTH, of="ReduceProd")
def a_partial_product_beyond_f32(case: Case) -> bool:
    """The order of the factors is open, and some orders overflow or underflow."""
    return is_float(case.ours) and bits_of_a_product(case) > 126


@settled(EVALUATOR, of="MaxPool Resize")
def a_choice_among_large_integers(case: Case) -> bool:
    """The evaluator takes them as f64."""
    return not is_float(case.ours) and largest(case.ours) > 2**53


@settled(*BOTH, of="MaxPool")
def the_index_of_no_maximum(case: Case) -> Array | bool:
    """A window of padding alone has none. Tilesmith gives -1."""
    return case.place == 1 and any(case.node.attribute("pads", [])) and case.ours == -1


@settled(*BOTH, of="Resize")
def a_region_that_is_not_finite(case: Case) -> bool:
    """It is no region."""
    return not is_finite(case.node.operand(1))


@settled(RUNTIME, of="Resize")
def a_weight_of_zero(case: Case) -> bool:
    """A cell with no weight is not read. The runtime makes NaN of an infinite one."""
    return not is_finite(case.node.operand(0))


@settled(*BOTH, of="Resize")
def infinities_with_and_without_weight(case: Case) -> Array | bool:
    """The evaluator then cannot tell which of them made its NaN."""
    if case.exact is None or case.exact.shape != case.ours.shape:
        return False
    return np.asarray(np.isinf(case.ours) & np.isnan(case.exact))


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


@settled(RUNTIME, of="Resize")
def a_scale_that_keeps_the_shape(case: Case) -> bool:
    """The places still follow from the scale. The runtime copies its input."""
    return case.ours.shape == case.node.operand(0).shape


@settled(*BOTH, of=f"Conv {POOLS}")
def same_padding_below_zero(case: Case) -> bool:
    """TensorFlow, whose models have it, pads by 0. Both start further in, in places that vary."""
    return pads_to_same(case.node) and skips_cells(case.node)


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


@settled(EVALUATOR, of="ConvInteger")
def a_zero_point_for_each_filter(case: Case) -> bool:
    """The evaluator lays it out for two spatial axes, however many there are."""
    return case.node.operand(3).size > 1 and case.ours.ndim != 4
