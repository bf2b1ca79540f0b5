"""Where ONNX's evaluator would lose the precision that it is asked for."""

from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_resize

from adapters.arrays import Array


def row_mean(x: Array, axis: int) -> Array:
    return np.asarray(x.mean(tuple(range(axis % x.ndim, x.ndim)), keepdims=True))


def layer_norm(_: Any, x: Array, scale: Array, *bias: Array | None, **given: Any) -> Any:
    mean = row_mean(x, given["axis"])
    factor = 1 / np.sqrt(row_mean((x - mean) ** 2, given["axis"]) + given["epsilon"])
    return (x - mean) * factor * scale + sum(b for b in bias if b is not None), mean, factor


def rms_norm(_: Any, x: Array, scale: Array, **given: Any) -> Any:
    return (x / np.sqrt(row_mean(x**2, given["axis"]) + given["epsilon"]) * scale,)


def mean_variance_norm(_: Any, x: Array, **given: Any) -> Any:
    axes = tuple(given["axes"])
    centered = x - x.mean(axes, keepdims=True)
    return (centered / (np.sqrt((centered**2).mean(axes, keepdims=True)) + given["epsilon"]),)


# Its own round their operands to f32. These follow the text of the operators.
IN_F64 = [
    type(op, (OpRun,), {"op_domain": "", "_run": run})
    for op, run in {
        "LayerNormalization": layer_norm,
        "MeanVarianceNormalization": mean_variance_norm,
        "RMSNormalization": rms_norm,
    }.items()
]


def snap_places() -> None:
    """For a place 1e-16 short of a cell, its Resize takes one cell's weights and another's taps."""
    exact = op_resize._compute_x_ori

    def snapped(*arguments: Any, **named: Any) -> tuple[Array, Array | None]:
        places, is_outside = exact(*arguments, **named)
        halves = np.round(places * 2) / 2
        return np.where(np.abs(places - halves) < 1e-12, halves, places), is_outside

    op_resize._compute_x_ori = snapped
