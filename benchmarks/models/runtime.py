"""ONNX Runtime, with its default options, as the source of stored outputs."""

from collections.abc import Callable
from pathlib import Path

import onnxruntime
from model_folder import Arrays


def load(model: Path) -> Callable[[Arrays], Arrays]:
    """The model as a function from its inputs to its outputs, both by name."""
    session = onnxruntime.InferenceSession(model)
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, inputs), strict=True))
