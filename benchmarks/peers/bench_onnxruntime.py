"""ONNX Runtime as a peer of ci/bench, with the model in the form that it runs fastest."""

import argparse
import time
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from bench_peer import Loaded, median_ms, read_arrays, serve
from model_folder import Arrays

Level = onnxruntime.GraphOptimizationLevel


def session_for(model: Path | bytes, threads: int, level: Any, saved: Path | None = None) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    options.graph_optimization_level = level
    if saved:
        options.optimized_model_filepath = str(saved)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def count_of(op: str, model: Path) -> int:
    return sum(node.op_type == op for node in onnx.load(model, load_external_data=False).graph.node)


def fold(model: Path, folded: Path) -> Path:
    """Standard operators only. A batch norm folds in the second pass, after the bias before it."""
    # With its weights inside. A saved model would name their file, which is in another folder.
    contents = onnx.load(model).SerializeToString()
    for _ in range(2):
        session_for(contents, 1, Level.ORT_ENABLE_BASIC, folded)
        contents = folded.read_bytes()
    if left := count_of("BatchNormalization", folded):
        raise RuntimeError(f"{left} batch norms of {model} were not folded")
    return folded


def with_fused_attention(model: Path, fused: Path) -> Path:
    """ONNX Runtime's own offline optimizer for transformers."""
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(str(model), opt_level=0).save_model_to_file(str(fused))
    return fused


def loaded(model: Path, arguments: argparse.Namespace) -> Loaded:
    session = session_for(model, arguments.threads, Level.ORT_ENABLE_ALL)
    binding = session.io_binding()
    inputs = read_arrays(arguments.inputs)
    names = [output.name for output in session.get_outputs()]
    # Bound, so that no run allocates or copies them.
    outputs: Arrays = dict(zip(names, session.run(names, inputs), strict=True))
    for name, values in inputs.items():
        binding.bind_cpu_input(name, values)
    for name, values in outputs.items():
        binding.bind_output(name, "cpu", 0, values.dtype, values.shape, values.ctypes.data)
    return lambda: session.run_with_iobinding(binding), lambda: outputs


def build(arguments: argparse.Namespace) -> dict[str, Any]:
    folder: Path = arguments.folder
    forms = {
        "as exported": arguments.model,
        "folded": fold(arguments.model, folder / "folded.onnx"),
    }
    if count_of("Softmax", arguments.model) and count_of("MatMul", arguments.model):
        forms["fused attention"] = with_fused_attention(forms["folded"], folder / "fused.onnx")

    def time_of(form: str) -> float:
        run, _outputs = loaded(forms[form], arguments)
        return median_ms(run, 0.5)

    # Twice in turns, since the machine's speed drifts.
    form = min([*forms, *forms], key=time_of)
    (folder / "form").write_text(str(forms[form].resolve()))
    start = time.perf_counter()
    session_for(forms[form], arguments.threads, Level.ORT_ENABLE_ALL)
    return {"compile_s": time.perf_counter() - start, "note": form}


def load(arguments: argparse.Namespace) -> Loaded:
    return loaded(Path((arguments.folder / "form").read_text()), arguments)


if __name__ == "__main__":
    serve(build, load)
