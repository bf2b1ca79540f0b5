"""Where ONNX's evaluator would lose the precision that it is asked for, or lacks an operator."""

import math
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_grid_sample, op_resize

from adapters.arrays import Array


def row_mean(x: Array, axis: int) -> Array:
    return np.asarray(x.mean(tuple(range(axis % x.ndim, x.ndim)), keepdims=True))


def layer_norm(_: Any, x: Array, scale: Array, *bias: Array | None, **given: Any) -> Any:
    mean = row_mean(x, given["axis"])
    factor = 1 / np.sqrt(row_mean((x - mean) ** 2, given["axis"]) + given["epsilon"])
    return (x - mean) * factor * scale + sum(b for b in bias if b is not None), mean, factor


def rms_norm(_: Any, x: Array, scale: Array, **given: Any) -> Any:
    return (x / np.sqrt(row_mean(x**2, given["axis"]) + given["epsilon"]) * scale,)


def group_norm(_: Any, x: Array, scale: Array, bias: Array, **given: Any) -> Any:
    """`scale` and `bias` have an element for each channel, or before opset 21 for each group."""
    groups = x.reshape(len(x), given["num_groups"], -1)
    normal = layer_norm(None, groups, np.ones(1), axis=2, epsilon=given["epsilon"])[0]
    rows = normal.reshape(len(x), len(scale), -1)
    return ((rows * scale[:, None] + bias[:, None]).reshape(x.shape),)


def mean_variance_norm(_: Any, x: Array, **given: Any) -> Any:
    axes = tuple(given["axes"])
    centered = x - x.mean(axes, keepdims=True)
    return (centered / (np.sqrt((centered**2).mean(axes, keepdims=True)) + given["epsilon"]),)


def gelu(_: Any, x: Array, bias: Array | None = None, **_standard: Any) -> Any:
    x = x if bias is None else x + bias
    return (x * np.vectorize(math.erfc, [float])(-x / math.sqrt(2)) / 2,)


def fast_gelu(_: Any, x: Array, bias: Array | None = None) -> Any:
    x = x if bias is None else x + bias
    return (x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,)


# These follow the text of the operators. Its own norms round to f32, or take one pass.
IN_F64 = [
    type(op, (OpRun,), {"op_domain": domain, "_run": run})
    for domain, op, run in [
        ("", "GroupNormalization", group_norm),
        ("", "LayerNormalization", layer_norm),
        ("", "MeanVarianceNormalization", mean_variance_norm),
        ("", "RMSNormalization", rms_norm),
        ("com.microsoft", "BiasGelu", gelu),
        ("com.microsoft", "FastGelu", fast_gelu),
        ("com.microsoft", "Gelu", gelu),
    ]
]


def snap_places() -> None:
    """For a place 1e-16 short of a cell, its Resize takes one cell's weights and another's taps."""
    exact = op_resize._compute_x_ori

    def snapped(*arguments: Any, **named: Any) -> tuple[Array, Array | None]:
        places, is_outside = exact(*arguments, **named)
        halves = np.round(places * 2) / 2
        return np.where(np.abs(places - halves) < 1e-12, halves, places), is_outside

    op_resize._compute_x_ori = snapped


def widen_grid_places() -> None:
    """Its GridSample has them as f32, in which a slight cubic weight cancels."""

    def places(self: Any, n: Array, dims: Any, align_corners: bool) -> Array:
        pairs = zip(n, dims, strict=True)
        exact = [self._gs_denormalize(at, extent, align_corners) for at, extent in pairs]
        # The nearest cell is PyTorch's.
        return np.array(exact, np.float32 if self.mode == "nearest" else np.float64)

    op_grid_sample._CommonGridSample._gs_denormalize_coordinates = places
