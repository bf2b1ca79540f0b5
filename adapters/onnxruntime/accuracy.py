"""How far a result may lie from the one in f64: as far as a careful f32 computation could.

That is 256 roundings of the result, and one step of its type. An operator that adds terms gets as
many roundings of those terms, whose size shows when each operand is moved a little at random. A
normalization gets none for the size of its data, since it can subtract the mean first.
"""

import functools
import math

import ml_dtypes
import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.readers import Evaluator, Node, is_float
from adapters.onnxruntime.repairs import row_mean

CAREFUL = 256 * 2.0**-24
# The tolerance of ONNX's own tests. A runtime may use any formula that meets it.
LOOSE = 1e-3
F32 = np.finfo(np.float32)

NORMS = {"BatchNormalization", "GroupNormalization", "InstanceNormalization", "LayerNormalization"}
NORMS |= {"MeanVarianceNormalization"}
RECURRENT = {"DynamicQuantizeLSTM", "GRU", "LSTM", "RNN"}
SUMS = NORMS | {
    *("AveragePool", "Conv", "ConvTranspose", "CumSum", "Einsum", "Gemm", "GlobalAveragePool"),
    *("HardSigmoid", "HardSwish", "MatMul", "Mean", "Range", "ReduceLogSum", "ReduceLogSumExp"),
    *("ReduceMean", "ReduceSum", "Resize", "Sum", "Attention", "Col2Im", "DFT", "GridSample"),
    *("RoiAlign", "RotaryEmbedding", "STFT", "Upsample", "ScatterElements", "ScatterND"),
    *RECURRENT,
}
# These add to 1, or take the logarithm of a sum that may be near it.
NEAR_ONE = {"BiasGelu", "FastGelu", "Gelu", "LogSoftmax", "ReduceLogSum", "ReduceLogSumExp"}
NEAR_ONE |= {"BlackmanWindow", "HammingWindow", "HannWindow"}
NEAR_ONE |= RECURRENT
PROBES = 4
NUDGE = 2.0**-30


def largest(values: Array) -> float:
    return float(np.abs(values.astype(np.float64)).max(initial=0))


def usual(values: Array) -> float:
    """The median magnitude, which no outlier changes."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)].astype(np.float64))
    return float(np.median(sizes)) if sizes.size else 0.0


def near(values: Array, truth: Array, share: float, terms: Array | float = 0.0) -> Array:
    """For each element. `terms` is the size of what was added to get it."""
    if not is_float(values):
        return np.asarray(values == (truth if is_float(truth) else truth.astype(values.dtype)))
    kind = ml_dtypes.finfo(values.dtype)
    got, want = values.astype(np.float64), truth.astype(np.float64)
    step = float(kind.eps) * np.abs(want) + max(float(kind.smallest_subnormal), float(F32.tiny))
    slack = np.where(np.isfinite(want), share * (np.abs(want) + terms) + step, 0.0)
    overflows = np.isinf(got) & (np.sign(got) * want + slack >= float(kind.max))
    alike = (got == want) | (np.isnan(got) & np.isnan(want)) | (np.abs(got - want) <= slack)
    # Terms beyond the type may overflow before they cancel.
    return np.asarray(alike | overflows | (terms >= max(float(kind.max), float(F32.max)) / 16))


def rough_terms(node: Node) -> float:
    """For LOOSE, where only the runtime judges: careful roundings of the largest term of a sum."""
    if node.op not in SUMS - NORMS:
        return 0.0
    sizes = [largest(x[np.isfinite(x)]) for x in node.floats().values()]
    factors = sizes[:2] if node.op in ("Conv", "ConvTranspose", "Gemm", "MatMul") else []
    term = math.prod(sizes if node.op == "Einsum" else factors)
    return max([term, *sizes]) * CAREFUL / LOOSE


def has_rounded_scale(node: Node) -> bool:
    return bool((node.operand(1 if node.opset < 11 else 2) % 2**-10 != 0).any())


class Truth:
    """What the evaluator gives for one node."""

    def __init__(self, node: Node, evaluator: Evaluator) -> None:
        self.node, self.evaluator = node, evaluator
        self.results = evaluator.run(node)
        if node.op == "Resize" and not np.isfinite(node.operand(0)).all():
            self.leave_out_zero_weights()

    def leave_out_zero_weights(self) -> None:
        """A cell with no weight is not read, so it cannot make NaN of its neighbour."""
        name, x = self.node.proto.input[0], self.node.operand(0).astype(np.float64)
        marks = np.where(np.isfinite(x), 0, np.random.default_rng(0).uniform(1, 2, x.shape))
        weight = self.evaluator.run(self.node, {name: marks})[0]
        rest = self.evaluator.run(self.node, {name: np.where(np.isfinite(x), x, 0)})[0]
        # 12 / 0.3 is the cell 40 in f32. In f64 it falls short, and the neighbours get a weight.
        none = 1e-4 if has_rounded_scale(self.node) else 1e-12
        self.results = [np.where(np.abs(weight) < none, rest, self.results[0])]

    def admits(self, place: int, values: Array, share: float) -> Array:
        """Probes cost several runs, and most results need none."""
        plainly = near(values, self.results[place], share)
        if plainly.all() or not is_float(values):
            return plainly
        return near(values, self.results[place], share, self.terms[place])

    @functools.cached_property
    def terms(self) -> list[Array]:
        node = self.node
        sizes = [np.full(result.shape, self.least_term()) for result in self.results]
        if node.op == "LayerNormalization" and len(sizes) > 1:
            sizes[1] = row_mean(np.abs(node.operand(0).astype(float)), node.attribute("axis", -1))
        random = np.random.default_rng(0)
        for _ in range(PROBES if node.op in SUMS else 0):
            moved = {
                name: array.astype(np.float64) * (1 + nudge * random.standard_normal(array.shape))
                for name, array in node.floats().items()
                if (nudge := self.nudge_for(name))
            }
            for size, old, new in zip(
                sizes, self.results, self.evaluator.run(node, moved), strict=True
            ):
                if new.shape == old.shape:
                    np.fmax(size, np.abs(new - old) / NUDGE, out=size)
        return sizes

    def nudge_for(self, name: str) -> float:
        inputs = [*self.node.proto.input]
        if self.node.op in ("Resize", "RoiAlign", "Upsample"):
            return NUDGE if name == inputs[0] else 0.0
        is_training = self.node.op == "BatchNormalization" and len(self.results) > 1
        is_data = self.node.op in NORMS and name in inputs[:1] + inputs[3:4] and not is_training
        # No more than covers the evaluator's own rounding.
        return NUDGE * 2.0**-20 if is_data else NUDGE

    def least_term(self) -> float:
        node = self.node
        if node.op == "MeanVarianceNormalization":
            return 1.0
        if node.op in NORMS and (node.op != "BatchNormalization" or len(self.results) > 1):
            scale = np.abs(node.operand(1).astype(np.float64))
            return float(scale[np.isfinite(scale)].max(initial=0))
        if node.op in ("DFT", "STFT"):
            return math.prod(usual(x) for x in node.floats().values())
        mode = node.attribute("mode", "linear" if node.op == "GridSample" else "nearest")
        if node.op in ("GridSample", "Resize") and mode != "nearest":
            return usual(node.operand(0))
        return 1 / 16 if node.op in NEAR_ONE else 0.0
