"""The table of test models: where each one's file and inputs come from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import conversions
import data_sets
import networks
from data_sets import IMAGE_224, Shape
from model_folder import TOLERANCE, Arrays
from sources import Converted, Exported, Published
from torch import nn


@dataclass(frozen=True)
class Recipe:
    source: Exported | Published | Converted
    inputs: Callable[[], list[Arrays]]
    # What the model is there to test. A tool that finds nothing to rewrite does not say so.
    operators: tuple[str, ...] = ()
    # How far its outputs may lie from those of its source, as a part of the largest.
    tolerance: float = TOLERANCE
    # If so, no outputs are stored.
    is_random: bool = False
    # Adds files to the finished folder, and returns what it measured.
    finish: Callable[[Path], str] | None = None


# One version of the exporter's optimizer folds batch norms wrongly.
unoptimized = partial(Exported, optimize=False)


def classifier(module: Callable[[], nn.Module], shape: Shape, dynamo: bool = True) -> Recipe:
    return Recipe(unoptimized(module, dynamo=dynamo), partial(data_sets.pictures, [shape] * 2))


def quantized_resnet18(convert: Callable[[Path, Path], None], operator: str) -> Recipe:
    inputs = partial(data_sets.pictures, [IMAGE_224] * 2)
    return Recipe(Converted("resnet18", convert), inputs, (operator,), tolerance=0.2)


MINILM = "Xenova/all-MiniLM-L6-v2"
minilm = partial(
    Recipe, inputs=partial(data_sets.tokens, MINILM, [(1, 128), (3, 17), (1, 1), (2, 512), (8, 33)])
)

RECIPES = {
    "resnet18": classifier(networks.resnet18, IMAGE_224),
    "resnet18-torchscript": classifier(networks.resnet18, IMAGE_224, dynamo=False),
    "resnet18-qdq": quantized_resnet18(conversions.to_qdq, "DequantizeLinear"),
    "resnet18-qoperator": quantized_resnet18(conversions.to_qoperator, "QLinearConv"),
    "vgg16": classifier(networks.vgg16, IMAGE_224),
    "inception-v3": classifier(networks.inception_v3, (1, 3, 299, 299)),
    "conv3d-48": classifier(networks.volume_network, (1, 1, 48, 48, 48)),
    "conv3d-96": classifier(networks.volume_network, (1, 1, 96, 96, 96)),
    "bert-base": Recipe(
        unoptimized(networks.bert_base, ("hidden", "pooled")),
        partial(data_sets.tokens, "google-bert/bert-base-uncased", [(1, 128)] * 2),
    ),
    "minilm": minilm(Published(MINILM, "onnx/model.onnx")),
    "minilm-quantized": minilm(Published(MINILM, "onnx/model_quantized.onnx")),
    "minilm-f16": minilm(Converted("minilm", conversions.to_f16), tolerance=0.01),
    # With 4-bit weights, single elements are off by nearly their whole size.
    "minilm-nbits": minilm(
        Converted("minilm", conversions.to_4_bit_weights), operators=("MatMulNBits",), tolerance=1.0
    ),
    "minilm-fused": minilm(
        Converted("minilm", conversions.fuse_bert),
        operators=("Attention", "BiasGelu", "SkipLayerNormalization"),
    ),
}
