"""The command line that the scripts for ONNX Runtime and TVM share. Each prints one JSON object."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from model_folder import Arrays

# Runs the model once, and then reads its outputs.
Loaded = tuple[Callable[[], object], Callable[[], Arrays]]


def read_arrays(folder: Path) -> Arrays:
    return {path.stem: np.load(path) for path in folder.glob("*.npy")}


def median_ms(run: Callable[[], object], seconds: float) -> float:
    """As `tilesmith bench` measures: a fifth of the time to warm up, and at least three runs."""

    def sample(duration: float, least: int) -> list[float]:
        samples: list[float] = []
        deadline = time.perf_counter() + duration
        while len(samples) < least or time.perf_counter() < deadline:
            start = time.perf_counter()
            run()
            samples.append(1000 * (time.perf_counter() - start))
        return samples

    sample(seconds / 5, 1)
    return statistics.median(sample(seconds, 3))


def serve(
    build: Callable[[argparse.Namespace], dict[str, Any]],
    load: Callable[[argparse.Namespace], Loaded],
) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=["build", "run", "bench"])
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path, help="for what is built, and the outputs of `run`")
    parser.add_argument("--inputs", type=Path, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--time", type=float, default=0, help="seconds of tuning, or of timing")
    arguments = parser.parse_args()
    if arguments.action == "build":
        print(json.dumps(build(arguments)))
        return
    run, outputs = load(arguments)
    if arguments.action == "bench":
        print(json.dumps({"median_ms": median_ms(run, arguments.time)}))
        return
    run()
    for name, values in outputs().items():
        np.save(arguments.folder / "out" / f"{name}.npy", values)
    print("{}")
