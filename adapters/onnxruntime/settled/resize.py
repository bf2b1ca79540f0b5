"""Settled differences in Resize."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import has_rounded_scale, largest
from adapters.onnxruntime.readers import Node, is_float
from adapters.onnxruntime.settled.kind import (
    BOTH,
    EVALUATOR,
    RUNTIME,
    Case,
    is_finite,
    settled,
)


def interpolates(node: Node) -> bool:
    return bool(node.attribute("mode", "nearest") != "nearest")


def differs_by_a_slight_weight(case: Case, rounding: float = 0) -> Array | bool:
    # The evaluator interpolates in no Upsample.
    other = case.theirs if case.node.op == "Upsample" else case.exact
    if other is None or other.shape != case.ours.shape:
        return True
    gap = np.abs(case.ours.astype(np.float64) - other.astype(np.float64))
    x = case.node.operand(0)
    return np.asarray(gap <= rounding + 1e-5 * largest(x[np.isfinite(x)]))


@settled(*BOTH, of="Resize Upsample")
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


@settled(RUNTIME, of="Resize")
def a_scale_that_keeps_the_shape(case: Case) -> bool:
    """The places still follow from the scale. The runtime copies its input."""
    return case.ours.shape == case.node.operand(0).shape


@settled(RUNTIME, of="Resize")
def an_antialiased_axis_that_keeps_its_extent(case: Case) -> bool:
    """Likewise. With `antialias` the runtime copies such an axis, and without it resamples."""
    node = case.node
    shape = node.operand(0).shape
    if not node.attribute("antialias") or case.ours.ndim != len(shape):
        return False
    axes = [*node.attribute("axes", range(len(shape)))]
    keeps_ratio = node.attribute("keep_aspect_ratio_policy", "stretch") != "stretch"
    scales = node.operand(2) if node.operand(2).size else np.ones(len(axes))
    return any(
        case.ours.shape[axis] == shape[axis] > 1 and (keeps_ratio or scale != 1)
        for axis, scale in zip(axes, scales, strict=True)
    )


@settled(RUNTIME, of="Resize")
def a_tie_that_f32_misses(case: Case) -> bool:
    """Sizes, corners and a middle give an exact fraction, which the runtime rounds first."""
    node = case.node
    coordinates = node.attribute("coordinate_transformation_mode")
    is_exact = coordinates in ("align_corners", "half_pixel_symmetric", "tf_crop_and_resize")
    return not interpolates(node) and (is_exact or node.operand(3).size > 0)
