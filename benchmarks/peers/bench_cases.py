"""What ci/bench times: the models of ci/models, and single kernels."""

import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from bench_case import ROOT, TILESMITH, Case
from bench_node import Node, Operand, Shape, Weight
from bench_reference import fix_shapes, reference_outputs
from model_folder import MODELS, TOLERANCE, Arrays, read_inputs
from own_folder import write_whole


def network(
    folder: Path, data_set: int = 0, tolerance: float = TOLERANCE, is_quantized: bool = False
) -> Case:
    """At the shapes of one data set. The copy holds its weights, which pnnx reads no other way."""
    source, copy = MODELS / folder.name / "model.onnx", folder / "model.onnx"
    case = Case(folder, copy, copy, tolerance, is_quantized)
    stamp, origin = folder / "origin", f"data set {data_set}, {source.stat().st_mtime_ns}\n"
    if not stamp.exists() or stamp.read_text() != origin:
        inputs = read_inputs(source.parent, data_set)
        expected = reference_outputs(source, inputs)
        model = onnx.load(source)
        fix_shapes(model, inputs, expected)
        onnx.save(model, copy)
        case.write(inputs, expected)
        write_whole(stamp, origin)
    return case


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
    operands: list[Operand] = [*draw(inputs).values(), *(Weight(constants[n]) for n in weights)]
    node = Node(op, *operands, names=[*inputs, *weights], outputs=[output], opset=18, **attributes)
    case = Case(folder, tile if tile.exists() else model, model)
    case.write(node.inputs, node.save(model))
    return case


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


# One token after a past of 33.
decoder_step = partial(network, data_set=1)
quantized = partial(network, is_quantized=True)

NETWORKS: dict[str, Callable[[Path], Case]] = {
    "resnet18": network,
    "vgg16": network,
    "inception-v3": network,
    "squeezenet": network,
    "resnext50": network,
    "shufflenet": network,
    "mobilenet-v3": network,
    "unet": network,
    "conv3d-48": network,
    "dinov2-small": network,
    # As in its recipe: PyTorch and ONNX Runtime are nearly 1e-4 apart on it themselves.
    "whisper-encoder": partial(network, tolerance=3e-4),
    "minilm": network,
    "bert-base": network,
    "t5-small": network,
    "distilgpt2": decoder_step,
    "smollm2": decoder_step,
}
# A sum that rounds another way can move an 8-bit activation by a whole step, and later layers pass
# that on. So right results differ by a few steps, of which the largest value has at most 255.
QUANTIZED: dict[str, Callable[[Path], Case]] = {
    "resnet18-qdq": partial(quantized, tolerance=0.05),
    # Its layers magnify such a step. ONNX Runtime is 0.2 from itself once it fuses the norms, and
    # both results are 1.0 from that of the model in f32.
    "minilm-quantized": partial(quantized, tolerance=0.4),
    # Its activations are in f32, but OpenVINO rounds them to 8 bits.
    "minilm-nbits": partial(quantized, tolerance=0.05),
}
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
GROUPS = {"models": NETWORKS, "quantized": QUANTIZED, "kernels": KERNELS}
CASES = NETWORKS | QUANTIZED | KERNELS
