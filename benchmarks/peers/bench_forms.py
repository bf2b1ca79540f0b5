"""A peer gets a model in whichever form it runs fastest: as exported, or rewritten offline."""

import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import onnx
from bench_job import CannotRunError, Job, Loaded, median_ms

# Each writes a model into the folder that it is given, or names one that is there already.
Forms = Mapping[str, Callable[[Path], Path]]


def count_of(op: str, model: Path) -> int:
    return sum(node.op_type == op for node in onnx.load(model, load_external_data=False).graph.node)


def fold(model: Path, folded: Path) -> Path:
    """Standard operators only. A batch norm folds in the second pass, after the bias before it."""
    # Here, so that its memory does not count against a peer that is only being timed.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folded)
    for source in (model, folded):
        onnxruntime.InferenceSession(source.read_bytes(), options)
    if left := count_of("BatchNormalization", folded):
        raise CannotRunError(f"{left} batch norms were not folded")
    return folded


def standard_forms(job: Job) -> Forms:
    model = job.case.theirs
    return {
        "as exported": lambda _: model,
        "folded": lambda folder: fold(model, folder / "model.onnx"),
    }


def keep_fastest(
    job: Job, forms: Forms, load: Callable[[Job, Path], Loaded], most: int | None = None
) -> dict[str, Any]:
    """Of the first `most` that give the right outputs. If none does, the error is the last's."""
    names = list(forms)[: None if job.compares_forms else 1]
    folders = {name: job.folder / name.replace(" ", "-") for name in names}
    models = {}
    for name, folder in folders.items():
        folder.mkdir()
        try:
            model = forms[name](folder)
            if job.compares_forms:
                require_right(job, load(job, model))
            models[name] = model
            if len(models) == most:
                break
        except Exception as error:  # Each peer has exceptions of its own.
            print(f"{name}: {error}", file=sys.stderr)
            shutil.rmtree(folder)
            if name == names[-1] and not models:
                raise

    def time_of(name: str) -> float:
        run, _outputs = load(job, models[name])
        return median_ms(run, 0.3)

    # Twice in turns, since the machine's speed drifts.
    best = min([*models, *models], key=time_of) if len(models) > 1 else next(iter(models))
    for name in models.keys() - {best}:
        shutil.rmtree(folders[name])
    (job.folder / "form").write_text(str(models[best].relative_to(job.case.folder)))
    return {"note": best}


def require_right(job: Job, loaded: Loaded) -> None:
    run, outputs = loaded
    run()
    job.require_close(job.case.error_of(outputs()))


def kept_form(job: Job) -> Path:
    return job.case.folder / (job.folder / "form").read_text()
