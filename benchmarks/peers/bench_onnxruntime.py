"""ONNX Runtime as a peer of ci/bench, under full optimization."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from bench_forms import count_of, fold, keep_fastest, kept_form, standard_forms
from bench_job import Job, Loaded


def with_fused_attention(model: Path, fused: Path) -> Path:
    """ONNX Runtime's own offline optimizer for transformers."""
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(str(model), opt_level=0).save_model_to_file(str(fused))
    return fused


def with_unsigned_activations(model: Path, unsigned: Path) -> Path:
    """The same numbers, coded 128 higher. With signed ones it leaves many layers in f32 on x86."""
    contents = onnx.load(model)
    graph = contents.graph
    zeros = {name for n in graph.node if n.op_type == "QuantizeLinear" for name in n.input[2:]}
    for tensor in graph.initializer:
        if tensor.name in zeros and tensor.data_type == onnx.TensorProto.INT8:
            raised = onnx.numpy_helper.to_array(tensor).astype(np.int32) + 128
            tensor.CopyFrom(onnx.numpy_helper.from_array(raised.astype(np.uint8), tensor.name))
    onnx.save(contents, unsigned)
    return unsigned


def loaded(job: Job, model: Path) -> Loaded:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = job.threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    # Bound, so that no run allocates or copies them.
    binding = session.io_binding()
    inputs, outputs = job.inputs(), job.buffers("expected")
    for name, values in inputs.items():
        binding.bind_cpu_input(name, values)
    for name, values in outputs.items():
        binding.bind_output(name, "cpu", 0, values.dtype, values.shape, values.ctypes.data)
    return lambda: session.run_with_iobinding(binding), lambda: outputs


def build(job: Job) -> dict[str, Any]:
    model, forms = job.case.theirs, dict(standard_forms(job))
    if count_of("Softmax", model):
        forms["fused attention"] = lambda folder: with_fused_attention(
            fold(model, folder / "model.onnx"), folder / "model.onnx"
        )
    if count_of("QuantizeLinear", model):
        forms["unsigned activations"] = lambda folder: with_unsigned_activations(
            model, folder / "model.onnx"
        )
    return keep_fastest(job, forms, loaded)


def load(job: Job) -> Loaded:
    return loaded(job, kept_form(job))
