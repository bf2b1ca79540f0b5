"""ONNX's test layout: model.onnx, beside test_data_set_N/{input,output}_K.pb."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

MODELS = Path(__file__).resolve().parents[2] / "models"
TOLERANCE = 1e-4

Arrays = dict[str, NDArray[Any]]


class UnfitError(Exception):
    """The model would be a wrong test, or one that wrong code passes."""


def write_data_set(folder: Path, number: int, inputs: Arrays, outputs: Arrays) -> None:
    data_set = folder / f"test_data_set_{number}"
    data_set.mkdir()
    for kind, arrays in (("input", inputs), ("output", outputs)):
        for position, (name, array) in enumerate(arrays.items()):
            tensor = onnx.numpy_helper.from_array(array, name)
            onnx.save_tensor(tensor, data_set / f"{kind}_{position}.pb")


def read_inputs(folder: Path, number: int) -> Arrays:
    tensors = map(onnx.load_tensor, sorted(folder.glob(f"test_data_set_{number}/input_*.pb")))
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def relative_error(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    """The largest difference over the largest expected value. NaN or another shape is infinite."""
    if actual.shape != expected.shape:
        return math.inf
    if np.array_equal(actual, expected):
        return 0.0
    # Integers would wrap around, and truth values have no difference.
    wide = expected.astype(np.result_type(expected, np.float32), copy=False)
    with np.errstate(all="ignore"):
        error = float(np.abs(actual - wide).max() / np.abs(wide).max())
    return math.inf if math.isnan(error) else error
