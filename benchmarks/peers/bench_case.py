"""A case of ci/bench: a model of fixed shapes, its inputs, and the outputs that it should give."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from model_folder import MODELS, TOLERANCE, Arrays, relative_error

ROOT = MODELS.parent
TILESMITH = ROOT / "build/bin/tilesmith"


@dataclass(frozen=True)
class Case:
    """Its folder has the inputs as `in/NAME.npy`, and the outputs as `expected/NAME.npy`."""

    folder: Path
    ours: Path  # A .tile file or a model.
    theirs: Path  # A model.
    # How far an output may lie from the expected one, as a part of that one's largest value.
    tolerance: float = TOLERANCE
    is_quantized: bool = False

    def write(self, inputs: Arrays, expected: Arrays) -> None:
        for kind, arrays in (("in", inputs), ("expected", expected)):
            (self.folder / kind).mkdir(exist_ok=True)
            for name, values in arrays.items():
                np.save(self.folder / kind / f"{name}.npy", values)

    def files(self, kind: str) -> dict[str, Path]:
        return {path.stem: path for path in (self.folder / kind).glob("*.npy")}

    def arrays(self, kind: str) -> Arrays:
        """Mapped from their files."""
        return {name: np.load(path, mmap_mode="r") for name, path in self.files(kind).items()}

    def error_of(self, outputs: Arrays) -> float:
        return max(relative_error(outputs[name], x) for name, x in self.arrays("expected").items())

    def least_bytes(self) -> int:
        """Its inputs, weights and outputs, each once. Of a table of embeddings, little is read."""
        graph = onnx.load(self.theirs, load_external_data=False).graph
        read_whole = {
            name for node in graph.node for name in node.input[node.op_type == "Gather" :]
        }
        weights = sum(
            math.prod(w.dims) * onnx.helper.tensor_dtype_to_np_dtype(w.data_type).itemsize
            for w in graph.initializer
            if w.name in read_whole
        )
        ports = (x.nbytes for kind in ("in", "expected") for x in self.arrays(kind).values())
        return int(weights + sum(ports))
