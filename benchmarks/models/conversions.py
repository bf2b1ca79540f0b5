"""ONNX Runtime's tools, each as a function from one model's file to another's."""

from functools import partial
from pathlib import Path
from types import SimpleNamespace

import data_sets
import onnx
import onnxscript.optimizer  # type: ignore[import-not-found]
from onnxruntime.quantization import QuantFormat, QuantType, quantize_static
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.optimizer import optimize_model


def to_f16(original: Path, converted: Path) -> None:
    onnx.save(convert_float_to_float16(onnx.load(original)), converted)


def to_4_bit_weights(original: Path, converted: Path) -> None:
    quantizer = MatMulNBitsQuantizer(onnx.load(original))
    quantizer.process()
    quantizer.model.save_model_to_file(str(converted))


def fuse_bert(original: Path, converted: Path) -> None:
    optimize_model(str(original), model_type="bert").save_model_to_file(str(converted))


def quantize_classifier(
    form: QuantFormat, activations: QuantType, original: Path, converted: Path
) -> None:
    """Calibrates on the pictures of the data sets and six more."""
    pictures = iter(data_sets.pictures([data_sets.IMAGE_224] * 8))
    reader = SimpleNamespace(get_next=partial(next, pictures, None))
    # The exporter's optimizer folds the batch norms, and makes constants of the biases.
    folded = onnxscript.optimizer.optimize(onnx.load(original))
    quantize_static(folded, converted, reader, form, activation_type=activations)


to_qdq = partial(quantize_classifier, QuantFormat.QDQ, QuantType.QInt8)
# The quantizer advises against its default of signed activations in this form.
to_qoperator = partial(quantize_classifier, QuantFormat.QOperator, QuantType.QUInt8)
