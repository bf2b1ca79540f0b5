"""Times a model of models/ under Tilesmith and under ONNX Runtime, once their outputs agree.

The two take turns, so that a change in the machine's load falls on both.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from model_folder import MODELS, TOLERANCE, Arrays, read_inputs, relative_error

TILESMITH = MODELS.parent / "build" / "bin" / "tilesmith"

# ONNX Runtime folds no batch norm after a convolution whose bias is computed, as the torch.export
# exporter's is. It gets the same network from the exporter that folds them itself.
FOLDED_TWINS = {"resnet18": "resnet18-torchscript"}


def tilesmith(*arguments: object) -> Any:
    command = [str(TILESMITH), *map(str, arguments), "--json"]
    result = subprocess.run(command, check=False, stdout=subprocess.PIPE)
    if result.returncode != 0:
        sys.exit(result.returncode)
    return json.loads(result.stdout)


def session_for(model: Path, threads: int, optimized: Path | None = None) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    if optimized:
        options.optimized_model_filepath = str(optimized)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def operators_in(model: Path) -> Counter[str]:
    return Counter(node.op_type for node in onnx.load(model, load_external_data=False).graph.node)


def require_folded_batch_norms(model: Path, scratch: Path) -> None:
    """A batch norm that ONNX Runtime cannot fold stays, or becomes a convolution of its own."""
    session_for(model, 1, scratch / "optimized.onnx")
    before, after = operators_in(model), operators_in(scratch / "optimized.onnx")
    if after["BatchNormalization"] or after["Conv"] + after["FusedConv"] > before["Conv"]:
        sys.exit(f"error: ONNX Runtime has not folded the batch norms; it runs {dict(after)}")
    listed = ", ".join(f"{count} {op}" for op, count in after.most_common())
    print(f"ONNX Runtime runs {model.parent.name} as {listed}")


def onnx_runtime_ms(model: Path, inputs: Arrays, threads: int, seconds: float) -> float:
    # The session ends with the round: its idle threads would spin during Tilesmith's.
    session = session_for(model, threads)

    def sample(duration: float) -> list[float]:
        samples: list[float] = []
        deadline = time.perf_counter() + duration
        while len(samples) < 3 or time.perf_counter() < deadline:
            start = time.perf_counter()
            session.run(None, inputs)
            samples.append(1000 * (time.perf_counter() - start))
        return samples

    sample(seconds / 5)
    return statistics.median(sample(seconds))


def compare(name: str, scratch: Path, threads: int, rounds: int, seconds: float) -> None:
    their_model = MODELS / FOLDED_TWINS.get(name, name) / "model.onnx"
    inputs = read_inputs(MODELS / name)
    job: list[object] = [MODELS / name / "model.onnx", "--threads", threads]
    for number, (port, values) in enumerate(inputs.items()):
        np.save(scratch / f"{number}.npy", values)
        job += ["--input", f"{port}={scratch}/{number}.npy"]

    require_folded_batch_norms(their_model, scratch)
    outputs = tilesmith("run", *job, "--output-dir", scratch / "out")["outputs"]
    names = [output["name"] for output in outputs]
    expected = session_for(their_model, threads).run(names, inputs)
    error = max(
        relative_error(np.load(output["file"]), values)
        for output, values in zip(outputs, expected, strict=True)
    )
    print(f"The outputs differ by {error:.1e} of the largest")
    if error > TOLERANCE:
        sys.exit(f"error: that is more than {TOLERANCE}")

    print(f"\n{'median ms':10} {'Tilesmith':>10} {'ONNX Runtime':>13} {'ratio':>6}")

    def show(label: str, ours: float, theirs: float) -> None:
        print(f"{label:10} {ours:10.2f} {theirs:13.2f} {ours / theirs:6.2f}", flush=True)

    our_times, their_times = [], []
    for number in range(rounds):
        our_times.append(tilesmith("bench", *job, "--time", seconds)["median_ms"])
        their_times.append(onnx_runtime_ms(their_model, inputs, threads, seconds))
        show(f"round {number + 1}", our_times[-1], their_times[-1])
    show("all rounds", statistics.median(our_times), statistics.median(their_times))


def main() -> None:
    names = sorted(model.parent.name for model in MODELS.glob("*/model.onnx"))
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    parser.add_argument("name", nargs="?", default="resnet18", choices=names)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2, help="for each side in each round")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.rounds, arguments.seconds) <= 0:
        parser.error("--threads, --rounds and --seconds must be positive")

    onnxruntime.set_default_logger_severity(3)
    print(f"{arguments.name}, {arguments.threads} threads, ONNX Runtime {onnxruntime.__version__}")
    with TemporaryDirectory() as scratch:
        compare(
            arguments.name, Path(scratch), arguments.threads, arguments.rounds, arguments.seconds
        )


if __name__ == "__main__":
    main()
