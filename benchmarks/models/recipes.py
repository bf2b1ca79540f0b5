"""The table of test models: where each one's file and inputs come from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import conversions
import data_sets
import generation
import language_models
import networks
from data_sets import IMAGE_224, Shape
from language_models import CachedDecoder, cache_names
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
    stores_outputs: bool = True
    # Adds files to the finished folder, and returns what it measured.
    finish: Callable[[Path], str] | None = None


TEXT = {0: "batch_size", 1: "sequence_length"}
# Leaves the batch norms to Tilesmith. One version of the exporter's optimizer folds them wrongly.
unoptimized = partial(Exported, optimize=False)


def classifier(module: Callable[[], nn.Module], shape: Shape, dynamo: bool = True) -> Recipe:
    return Recipe(unoptimized(module, dynamo=dynamo), partial(data_sets.pictures, [shape] * 2))


def torchvision_classifier(name: str) -> Recipe:
    return classifier(partial(networks.torchvision_classifier, name), IMAGE_224)


def quantized_resnet18(convert: Callable[[Path, Path], None], operator: str) -> Recipe:
    inputs = partial(data_sets.pictures, [IMAGE_224] * 2)
    return Recipe(Converted("resnet18", convert), inputs, (operator,), tolerance=0.3)


def cached_decoder(
    module: Callable[[], CachedDecoder], layers: int, opset: int | None = None, **fields: Any
) -> Recipe:
    past = {0: "batch_size", 2: "past_sequence_length"}
    open_axes = {
        "input_ids": TEXT,
        "attention_mask": {0: "batch_size", 1: "total_sequence_length"},
        "position_ids": TEXT,
        **dict.fromkeys(cache_names("past_key_values", layers), past),
    }
    source = Exported(module, ("logits", *cache_names("present", layers)), open_axes, opset=opset)
    # A prompt, a single step, several tokens after a past, and the least of each size.
    sizes = [(1, 9, 0), (1, 1, 33), (2, 5, 7), (1, 1, 0)]
    return Recipe(source, partial(data_sets.decoder_steps, module, sizes), **fields)


def lstm(dynamo: bool) -> Recipe:
    states = {1: "batch_size"}
    open_axes = {"sequence": TEXT, "output": TEXT, "hidden": states, "cell": states}
    source = Exported(networks.lstm, ("output", "hidden", "cell"), open_axes, dynamo)
    shapes = [(1, 20, 32), (3, 7, 32), (2, 1, 32)]
    return Recipe(source, partial(data_sets.sequences, shapes), ("LSTM",))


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
    "squeezenet": classifier(networks.squeezenet, IMAGE_224),
    "resnext50": torchvision_classifier("resnext50_32x4d"),
    # Unoptimized, it splits its channels through sequences, which ncnn cannot run.
    "shufflenet": Recipe(
        Exported(partial(networks.torchvision_classifier, "shufflenet_v2_x1_0")),
        partial(data_sets.pictures, [IMAGE_224] * 2),
    ),
    "mobilenet-v3": torchvision_classifier("mobilenet_v3_large"),
    "unet": classifier(networks.unet, (1, 3, 256, 256)),
    "dinov2-small": Recipe(
        Exported(networks.dinov2_small, ("hidden", "pooled")),
        partial(data_sets.pictures, [IMAGE_224] * 2),
    ),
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
    "smollm2": cached_decoder(language_models.smollm2, layers=30, finish=generation.store),
    "distilgpt2": cached_decoder(language_models.distilgpt2, layers=6),
    "llama-opset23": cached_decoder(
        language_models.small_llama, layers=2, opset=23, operators=("Attention", "RotaryEmbedding")
    ),
    "t5-small": Recipe(
        Exported(
            language_models.Translator,
            open_axes={
                "input_ids": TEXT,
                "attention_mask": TEXT,
                "decoder_input_ids": {0: "batch_size", 1: "decoder_sequence_length"},
            },
        ),
        partial(data_sets.translations, [(1, 24, 8), (3, 13, 5), (1, 150, 1)]),
    ),
    "whisper-encoder": Recipe(
        Exported(
            language_models.whisper_encoder,
            ("last_hidden_state",),
            {"input_features": {0: "batch_size"}},
        ),
        partial(data_sets.spectrograms, [1, 2]),
        tolerance=3e-4,
    ),
    "whisper-decoder": Recipe(
        Exported(
            language_models.WhisperDecoder,
            open_axes={"input_ids": TEXT, "encoder_hidden_states": {0: "batch_size"}},
        ),
        partial(data_sets.transcripts, [(1, 12), (2, 5), (1, 1)]),
    ),
    "lstm": lstm(dynamo=True),
    "lstm-torchscript": lstm(dynamo=False),
    "ssdlite": Recipe(
        Exported(
            networks.ssdlite,
            ("boxes", "scores", "labels"),
            {
                "image": {2: "height", 3: "width"},
                **{name: {0: "detections"} for name in ("boxes", "scores", "labels")},
            },
            dynamo=False,
        ),
        partial(data_sets.pictures, [(1, 3, 320, 320), (1, 3, 400, 480)]),
        ("NonMaxSuppression",),
    ),
    "piper": Recipe(Published(data_sets.PIPER, data_sets.PIPER_VOICE), data_sets.piper_phonemes),
    "kokoro-quantized": Recipe(
        Published(data_sets.KOKORO, "onnx/model_quantized.onnx"),
        data_sets.kokoro_phonemes,
        stores_outputs=False,
    ),
}
