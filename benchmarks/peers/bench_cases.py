"""What ci/bench times: the models of ci/models, and single kernels."""

import math
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from model_folder import MODELS, Arrays, read_inputs

ROOT = MODELS.parent
TILESMITH = ROOT / "build/bin/tilesmith"
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    """Its folder has the inputs as `in/NAME.npy`, and the outputs as `expected/NAME.npy`."""

    folder: Path
    ours: Path  # A .tile file or a model.
    theirs: Path  # A model.

    @property
    def is_model(self) -> bool:
        return self.folder.name in NETWORKS

    def least_bytes(self) -> int:
        """Its inputs, weights and outputs, each once."""
        weights = onnx.load(self.theirs, load_external_data=False).graph.initializer
        return sum(path.stat().st_size for path in self.folder.glob("[ie]*/*.npy")) + sum(
            math.prod(w.dims) * onnx.helper.tensor_dtype_to_np_dtype(w.data_type).itemsize
            for w in weights
        )


def store(case: Case, inputs: Arrays) -> Case:
    """The expected outputs are those of ONNX Runtime with every optimization off."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(case.theirs, options)
    names = [output.name for output in session.get_outputs()]
    outputs = dict(zip(names, session.run(names, inputs), strict=True))
    for kind, arrays in (("in", inputs), ("expected", outputs)):
        (case.folder / kind).mkdir(exist_ok=True)
        for name, values in arrays.items():
            np.save(case.folder / kind / f"{name}.npy", values)
    return case


def network(folder: Path) -> Case:
    model = MODELS / folder.name / "model.onnx"
    return store(Case(folder, model, model), read_inputs(model.parent))


def constants_of(tile: Path) -> Arrays:
    """The values that Tilesmith generates, which depend on a const's name and shape alone."""
    found = re.findall(r"^const (\w+): f32\[(.*)\]$", tile.read_text(), re.MULTILINE)
    values = {}
    for name, shape in found:
        axes = {f"i{place}": extent for place, extent in enumerate(shape.split(", "))}
        loops = ", ".join(f"{axis}<{extent}" for axis, extent in axes.items())
        with TemporaryDirectory() as scratch:
            copy = Path(scratch, "copy.tile")
            copy.write_text(
                f"const {name}: f32[{shape}]\n"
                f"output Copy[{loops}]: f32 = {name}[{', '.join(axes)}]\n"
            )
            command: list[str | Path] = [TILESMITH, "run", copy, "--output-dir", scratch]
            subprocess.run(command, check=True, capture_output=True)
            values[name] = np.load(Path(scratch, "Copy.npy"))
    return values


def kernel(
    op: str,
    inputs: dict[str, Shape],
    weights: dict[str, Shape],
    folder: Path,
    output: str = "Y",
    **attributes: Any,
) -> Case:
    """One node. Tilesmith gets the file of the same name in benchmarks/kernels, if there is one."""
    generator = np.random.default_rng(0)

    def draw(shapes: dict[str, Shape]) -> Arrays:
        return {name: generator.standard_normal(s, np.float32) for name, s in shapes.items()}

    model, tile = folder / "model.onnx", ROOT / f"benchmarks/kernels/{folder.name}.tile"
    constants = constants_of(tile) if tile.exists() else draw(weights)
    floats = partial(onnx.helper.make_tensor_value_info, elem_type=onnx.TensorProto.FLOAT)
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(op, [*inputs, *weights], [output], **attributes)],
        folder.name,
        [floats(name, shape=shape) for name, shape in inputs.items()],
        [floats(output, shape=None)],
        [onnx.numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    opsets = [onnx.helper.make_opsetid("", 18)]
    made = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)
    onnx.save(onnx.shape_inference.infer_shapes(made), model)
    return store(Case(folder, tile if tile.exists() else model, model), draw(inputs))


def convolution(
    channels: int, side: int, filters: int, taps: int, stride: int = 1, groups: int = 1
) -> Callable[[Path], Case]:
    return partial(
        kernel,
        "Conv",
        {"X": (1, channels, side, side)},
        {"W": (filters, channels // groups, taps, taps)},
        pads=[taps // 2] * 4,
        strides=[stride] * 2,
        group=groups,
    )


# Those that the geometric means are taken over, and then the 3-d network.
HEADLINE = ("resnet18", "vgg16", "inception-v3", "bert-base")
NETWORKS = (*HEADLINE, "conv3d-48")
KERNELS: dict[str, Callable[[Path], Case]] = {
    "matmul-1024": partial(
        kernel, "MatMul", {"A": (1024, 1024), "B": (1024, 1024)}, {}, output="C"
    ),
    "dense-25088": partial(kernel, "Gemm", {"X": (1, 25088)}, {"W": (4096, 25088)}, transB=1),
    "conv2d-batch128": partial(
        kernel, "Conv", {"X": (128, 64, 224, 224)}, {"W": (64, 64, 3, 3)}, output="O", pads=[1] * 4
    ),
    "conv7x7-224": convolution(3, 224, 64, 7, stride=2),
    "conv3x3-56": convolution(64, 56, 64, 3),
    "conv3x3-28": convolution(128, 28, 128, 3),
    "conv3x3-14": convolution(256, 14, 256, 3),
    "conv3x3-7": convolution(512, 7, 512, 3),
    "conv3x3-stride2": convolution(128, 28, 256, 3, stride=2),
    "conv1x1-stride2": convolution(128, 28, 256, 1, stride=2),
    "depthwise": convolution(144, 56, 144, 3, groups=144),
    "softmax": partial(kernel, "Softmax", {"X": (12, 384, 384)}, {}),
    "layer-norm": partial(
        kernel, "LayerNormalization", {"X": (512, 768)}, {"G": (768,), "B": (768,)}
    ),
    "transpose": partial(kernel, "Transpose", {"X": (2048, 2048)}, {}),
}
CASES: dict[str, Callable[[Path], Case]] = {**dict.fromkeys(NETWORKS, network), **KERNELS}
