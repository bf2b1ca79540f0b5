"""Settled differences in the sampling of images, and in Fourier transforms."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import largest
from adapters.onnxruntime.settled.kind import BOTH, EVALUATOR, RUNTIME, Case, is_finite, settled


@settled(EVALUATOR, of="RoiAlign")
def regions_before_opset_16(case: Case) -> bool:
    """Their corners are not shifted by half a cell. The evaluator takes the later default."""
    return case.node.opset < 16


@settled(EVALUATOR, of="RoiAlign")
def a_bin_of_nearly_whole_cells(case: Case) -> Array | bool:
    """PyTorch and the runtime count its samples in f32. In f64 it may get one more or fewer."""
    node = case.node
    if node.operand(1).dtype == np.float64 or node.attribute("sampling_ratio", 0) > 0:
        return False
    is_shifted = node.attribute("coordinate_transformation_mode", "half_pixel") == "half_pixel"

    def samples(kind: type) -> Array:
        corners: Array = node.operand(1).astype(kind) * kind(node.attribute("spatial_scale", 1))
        corners -= kind(0.5 * is_shifted)
        sizes = np.maximum(corners[:, 2:] - corners[:, :2], -np.inf if is_shifted else 1)
        return np.asarray(np.ceil(sizes / np.array(case.ours.shape[:1:-1], kind)))

    return np.asarray((samples(np.float32) != samples(np.float64)).any(1)).reshape(-1, 1, 1, 1)


@settled(*BOTH, of="RoiAlign")
def nan_in_a_region(case: Case) -> Array | bool:
    """Both make NaN of an infinite cell with no weight, and drop some NaNs from a maximum."""
    x = case.node.operand(0)
    if is_finite(x) or case.exact is None or case.exact.shape != case.ours.shape:
        return False
    has_lost_a_zero = (
        (case.node.attribute("mode") == "max") & (case.exact == -np.inf) & (case.ours == 0)
    )
    return np.asarray(
        np.isnan(case.exact) | has_lost_a_zero | (np.isnan(case.ours) & np.isnan(x).any())
    )


@settled(EVALUATOR, of="GridSample")
def a_cubic_beyond_the_border(case: Case) -> bool:
    """PyTorch and the runtime move each tap into the image. The evaluator moves the place first."""
    is_cubic = case.node.attribute("mode", "").endswith("cubic")
    return bool(is_cubic and case.node.attribute("padding_mode") == "border")


@settled(*BOTH, of="GridSample")
def a_reflection_from_far_away(case: Case) -> bool:
    """The runtime has the place as an f32, whose rounding then decides where it lands."""
    reflects = case.node.attribute("padding_mode") == "reflection"
    return reflects and not largest(case.node.operand(1)) < 2.0**12


@settled(RUNTIME, of="DFT")
def a_one_sided_spectrum_of_another_length(case: Case) -> bool:
    """It is cut or padded to half of `dft_length`, as in NumPy. The runtime mirrors it as it is."""
    node = case.node
    return bool(node.attribute("inverse") and node.attribute("onesided") and node.operand(1).size)


@settled(*BOTH, of="DFT STFT")
def a_signal_that_is_not_finite(case: Case) -> bool:
    """Which frequencies are NaN and which infinite depends on the algorithm."""
    return not is_finite(*case.node.floats().values())


@settled(RUNTIME, of="DFT STFT")
def a_transform_in_f32(case: Case) -> Array | bool:
    """The runtime's error is a share of the whole signal, even where the terms cancel."""
    if case.theirs is None or case.exact is None or case.theirs.shape != case.exact.shape:
        return False
    return np.asarray(np.abs(case.theirs - case.exact) <= 1e-4 * largest(case.exact))
