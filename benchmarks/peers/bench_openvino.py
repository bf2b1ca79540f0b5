"""OpenVINO as a peer of ci/bench, set for latency."""

from functools import partial
from pathlib import Path
from typing import Any

import openvino
from bench_forms import keep_fastest, kept_form, standard_forms
from bench_job import Job, Loaded


def settings(job: Job) -> dict[str, str]:
    chosen = {
        "PERFORMANCE_HINT": "LATENCY",
        "NUM_STREAMS": "1",
        "INFERENCE_NUM_THREADS": str(job.threads),
        # Left to itself, it takes bf16 wherever the CPU has that.
        "INFERENCE_PRECISION_HINT": job.precision,
    }
    if not job.case.is_quantized:
        # Both round to 8 bits by default.
        chosen |= {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "0", "KV_CACHE_PRECISION": job.precision}
    return chosen


def loaded(job: Job, model: Path) -> Loaded:
    compiled = openvino.Core().compile_model(model, "CPU", settings(job))
    request = compiled.create_infer_request()
    outputs = job.buffers("expected")
    arrays = job.inputs() | outputs
    for name, values in arrays.items():
        request.set_tensor(name, openvino.Tensor(values, shared_memory=True))
    # The public method sorts out its arguments in Python, for longer than a small model runs.
    infer = super(openvino.InferRequest, request).infer
    run = partial(infer, {}, share_outputs=True, decode_strings=False)
    # The request does not keep its arrays alive, so the second function has to hold them all.
    return run, lambda: {name: arrays[name] for name in outputs}


def build(job: Job) -> dict[str, Any]:
    return keep_fastest(job, standard_forms(job), loaded)


def load(job: Job) -> Loaded:
    return loaded(job, kept_form(job))
