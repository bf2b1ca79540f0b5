"""Tilesmith in ci/bench: an exported library, called from Python as the peers are."""

import json
import time
import weakref
from typing import Any

import run as library  # examples/run.py
from bench_case import TILESMITH
from bench_job import Job, Loaded, output_of
from model_folder import Arrays


def tilesmith(job: Job, command: str, *words: object) -> Any:
    precision = [] if job.precision == "f32" else ["--precision", job.precision]
    records = ["--db", job.folder / "tuning.db"] if job.tuning_seconds else []
    options = [*words, *precision, *records, "--json"]
    return json.loads(output_of(TILESMITH, command, job.case.ours, *options))


def build(job: Job) -> dict[str, Any]:
    built = {}
    if job.tuning_seconds:
        start = time.perf_counter()
        options = ["--time", job.tuning_seconds, "--threads", job.threads, "--out", job.folder]
        trials = tilesmith(job, "tune", *options)["trials"]
        built = {"tuning_s": time.perf_counter() - start, "trials": trials}
    start = time.perf_counter()
    flop = tilesmith(job, "compile", "-o", job.folder / "model.so")["flop"]
    return {**built, "build_s": time.perf_counter() - start, "flop": flop}


def bench(job: Job, seconds: float, *words: str) -> Any:
    inputs = [f"--input={name}={path}" for name, path in job.case.files("in").items()]
    return tilesmith(job, "bench", *inputs, *words, "--threads", job.threads, "--time", seconds)


def profile(job: Job, seconds: float) -> Any:
    """The time of each task."""
    return bench(job, seconds, "--profile")["tasks"]


def interfaces(job: Job, seconds: float) -> Any:
    """The first call and a warm one, compiled as `run` does and by the C++ library."""
    times = {"run": bench(job, seconds)}
    # That library takes no models.
    if job.case.ours.suffix == ".tile":
        program = TILESMITH.with_name("bench-library")
        times["C++ library"] = json.loads(output_of(program, job.case.ours, job.threads, seconds))
    return times


def load(job: Job) -> Loaded:
    model = library.load(job.folder / "model.so")
    context = library.Context(model, job.threads)
    # Its threads and memory go with it, since a sweep loads hundreds in one process.
    weakref.finalize(context, model.destroy, context.handle)
    arrays = job.inputs() | job.buffers("expected")
    input_names = [port.name.decode() for port in model.inputs[: model.input_count]]
    output_names = [port.name.decode() for port in model.outputs[: model.output_count]]
    inputs, results = (
        (library.DLTensor * len(names))(*(library.tensor(arrays[name]) for name in names))
        for names in (input_names, output_names)
    )
    # All sizes of the inputs are fixed, so one that is open depends on data.
    keeps = model.size_count > 0
    function, error = model.run_and_keep if keeps else model.run, library.Error()
    arguments = (inputs, len(inputs), results, len(results), error)

    def run() -> None:
        if function(context.handle, *arguments) != 0:
            raise library.TilesmithError(error.message.decode(errors="replace"))

    def outputs() -> Arrays:
        if keeps:
            return dict(zip(output_names, map(library.copy_of, results), strict=True))
        return {name: arrays[name] for name in output_names}

    return run, outputs
