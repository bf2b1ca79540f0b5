"""Settled differences in random numbers. No two readers draw alike, so samples are judged."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import CAREFUL, near
from adapters.onnxruntime.settled.kind import BOTH, EVALUATOR, RUNTIME, Case, is_finite, settled

# In deviations of a sample's mean. A right sample lies further out once in 10^11.
UNLIKELY = 7


def is_standard_sample(values: Array, fourth_moment: float) -> bool:
    """Whether the mean may be 0 and the variance 1."""
    room = UNLIKELY / np.sqrt(max(values.size, 1))
    # Squares have a long tail, which a small sample shows.
    spread = room * np.sqrt(fourth_moment - 1) + room**2
    return not (abs(values.mean()) > room or abs((values**2).mean() - 1) > spread)


@settled(*BOTH, of="RandomUniform RandomUniformLike")
def a_uniform_sample(case: Case) -> bool:
    """Any numbers will do that lie in the range, and have its mean and its variance."""
    low, high = case.node.attribute("low", 0), case.node.attribute("high", 1)
    shares = (case.ours.astype(np.float64) - low) / (high - low)
    is_in_range = bool(((shares >= 0) & (shares <= 1)).all())
    return has_its_shape(case) and is_in_range and is_standard_sample((shares - 0.5) * 12**0.5, 1.8)


@settled(*BOTH, of="RandomNormal RandomNormalLike")
def a_normal_sample(case: Case) -> bool:
    """Any numbers will do that have the mean and the variance."""
    mean, scale = case.node.attribute("mean", 0), case.node.attribute("scale", 1)
    values = (case.ours.astype(np.float64) - mean) / scale
    return has_its_shape(case) and is_finite(values) and is_standard_sample(values, 3)


def has_its_shape(case: Case) -> bool:
    return case.ours.shape == tuple(case.node.attribute("shape", case.node.operand(0).shape))


def trains(case: Case) -> bool:
    return bool(case.node.operand(2).any())


@settled(RUNTIME, of="Dropout")
def a_dropout_from_a_seed(case: Case) -> bool:
    """ONNX's tests draw as NumPy does, and so does Tilesmith. The runtime has its own generator."""
    return trains(case)


@settled(*BOTH, of="Dropout")
def a_dropout_with_no_seed(case: Case) -> Array | bool:
    """Any element may be dropped. One that stays is scaled up."""
    if not trains(case) or case.node.attribute("seed") is not None:
        return False
    x, ratio = case.node.operand(0).astype(np.float64), case.node.operand(1)
    kept = x / (1 - (ratio.item() if ratio.size else 0.5))
    return case.place == 1 or (case.ours == 0) | near(case.ours, kept, CAREFUL)


@settled(EVALUATOR, of="Dropout")
def a_dropout_with_no_ratio(case: Case) -> bool:
    """It is 0.5. If a later input is there, the evaluator makes NaN of it."""
    return trains(case) and case.node.operand(1).size == 0


@settled(*BOTH, of="Dropout")
def a_dropped_element_that_is_not_finite(case: Case) -> Array | bool:
    """It is 0. The readers multiply it by 0."""
    return trains(case) and ~np.isfinite(case.node.operand(0)) & (case.ours == 0)


@settled(RUNTIME, of="Dropout")
def the_mask_of_an_old_dropout(case: Case) -> bool:
    """Nothing is dropped, so it is all ones. Before opset 12 the runtime gives zeros."""
    return case.place == 1 and case.node.opset < 12
