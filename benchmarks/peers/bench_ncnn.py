"""ncnn as a peer of ci/bench, in f32, with the model converted by pnnx."""

import re
import shutil
import sysconfig
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ncnn
import numpy as np
import onnx
from bench_forms import keep_fastest, kept_form, standard_forms
from bench_job import CannotRunError, Job, Loaded, output_of
from model_folder import Arrays

# The program alone. Its Python package imports PyTorch.
PNNX = Path(sysconfig.get_path("platlib"), "pnnx/pnnx")
LOWER_PRECISIONS = ("bf16_packed", "bf16_storage", "fp16_arithmetic", "fp16_packed", "fp16_storage")


def port_names(job: Job) -> list[list[str]]:
    """Of the inputs and of the outputs, in order. pnnx keeps only their numbers."""
    return [line.split() for line in (job.folder / "ports").read_text().split("\n")]


def convert(form: Callable[[Path], Path], folder: Path) -> Path:
    # pnnx writes beside its input, and the weights several times over.
    scratch = folder / "pnnx"
    scratch.mkdir()
    (scratch / "net.onnx").symlink_to(form(scratch).resolve())
    output_of(PNNX, "net.onnx", "fp16=0", folder=scratch)
    for file in ("net.ncnn.param", "net.ncnn.bin", "net_ncnn.py"):
        (scratch / file).rename(folder / file)
    shutil.rmtree(scratch)
    parameters = folder / "net.ncnn.param"
    # What it cannot convert, it leaves under PyTorch's name.
    layers = {line.split()[0] for line in parameters.read_text().splitlines()[2:]}
    if unknown := sorted(layer for layer in layers if ncnn.layer_to_index(layer) < 0):
        raise CannotRunError(f"pnnx leaves layers that ncnn lacks: {', '.join(unknown)}")
    return parameters


def batch_axes(parameters: Path) -> dict[str, int]:
    """Which axis of each port pnnx took for the batch. It says so only in its sample script."""
    script = parameters.with_name("net_ncnn.py").read_text()
    found = re.findall(r"\b((?:in|out)\d+)\.numpy\((?:\), )?batch_index=(\d+)", script)
    return {port: int(axis) for port, axis in found}


def loaded(job: Job, parameters: Path) -> Loaded:
    net = ncnn.Net()
    net.opt.num_threads = job.threads
    for option in LOWER_PRECISIONS:
        setattr(net.opt, f"use_{option}", False)
    if net.load_param(str(parameters)) or net.load_model(str(parameters.with_suffix(".bin"))):
        raise CannotRunError("it does not load what pnnx wrote")

    input_names, output_names = port_names(job)
    axes, arrays = batch_axes(parameters), job.inputs()
    inputs = {}
    for place, name in enumerate(input_names):
        values = arrays[name]
        narrow = values.astype(np.int32) if values.dtype == np.int64 else values
        inputs[f"in{place}"] = ncnn.Mat(narrow, batch_index=axes[f"in{place}"]).clone()
    ports = {name: f"out{place}" for place, name in enumerate(output_names)}
    results = {port: ncnn.Mat() for port in ports.values()}

    def run() -> None:
        with net.create_extractor() as extractor:
            for port, values in inputs.items():
                extractor.input(port, values)
            for port, result in results.items():
                if status := extractor.extract(port, result):
                    raise CannotRunError(f"its run ends with the status {status}")

    def outputs() -> Arrays:
        return {name: results[p].numpy(batch_index=axes[p]).copy() for name, p in ports.items()}

    return run, outputs


def build(job: Job) -> dict[str, Any]:
    graph = onnx.load(job.case.theirs).graph
    lines = (" ".join(port.name for port in ports) for ports in (graph.input, graph.output))
    (job.folder / "ports").write_text("\n".join(lines))
    forms = {name: partial(convert, form) for name, form in standard_forms(job).items()}
    # pnnx folds a model itself, so a later form only stands in for one that it fails on.
    return keep_fastest(job, forms, loaded, most=1)


def load(job: Job) -> Loaded:
    return loaded(job, kept_form(job))
