"""Time models and single kernels under Tilesmith, ONNX Runtime and TVM, once their outputs agree.

The contenders take turns, so that a change in the machine's speed falls on all.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from bench_cases import CASES, TILESMITH, Case
from bench_contenders import KEYS, TUNED, UNTUNED, CannotRunError, Contender, contender, json_of
from bench_report import plot, tables
from model_folder import TOLERANCE, relative_error
from own_folder import claim, write_whole


def prepare(one: Contender, case: Case, reuse: bool) -> Any:
    """Builds it, and checks its outputs."""
    record = one.folder / "built.json"
    if not (reuse and record.exists()):
        shutil.rmtree(one.folder, ignore_errors=True)
        one.folder.mkdir()
        write_whole(record, json.dumps(one.build()))
    outputs = one.folder / "out"
    outputs.mkdir(exist_ok=True)
    one.run()
    error = max(
        relative_error(np.load(outputs / path.name), np.load(path))
        for path in case.folder.glob("expected/*.npy")
    )
    shutil.rmtree(outputs)
    if error > TOLERANCE:
        raise CannotRunError(f"its outputs are off by {error:.1e} of the largest")
    return {**json.loads(record.read_text()), "error": error, "ms": []}


def measure(name: str, arguments: argparse.Namespace) -> Any:
    folder = arguments.out / name
    folder.mkdir(parents=True, exist_ok=True)
    case = CASES[name](folder)
    tuning = arguments.tune_models if case.is_model else arguments.tune_kernels
    ready, results = {}, {}
    for key in arguments.contenders:
        print(f"{name}: preparing {KEYS[key]}", file=sys.stderr)
        one = contender(key, case, arguments.threads, tuning)
        try:
            results[KEYS[key]] = prepare(one, case, key in arguments.reuse)
            ready[KEYS[key]] = one
        except CannotRunError as error:
            results[KEYS[key]] = {"cannot_run": str(error)}

    peaks = []
    for _ in range(arguments.rounds):
        peaks.append(
            json_of(folder / "peak.log", TILESMITH.with_name("bench-peak"), arguments.threads)
        )
        for label, one in ready.items():
            timed = one.bench(arguments.seconds)
            results[label]["ms"].append(timed["median_ms"])
            results[label]["peak_mb"] = timed["peak_mb"]
    return {"bytes": case.least_bytes(), "peaks": peaks, "contenders": results}


def keys(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(KEYS):
        raise argparse.ArgumentTypeError(f"{min(unknown)} is not among {', '.join(KEYS)}")
    return text.split(",")


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1, help="for each contender in each round")
    parser.add_argument("--tune-models", type=float, default=600, metavar="SECONDS")
    parser.add_argument("--tune-kernels", type=float, default=60, metavar="SECONDS")
    parser.add_argument("--contenders", type=keys, default=list(KEYS), help=",".join(KEYS))
    parser.add_argument("--reuse", type=keys, default=[], help="those whose builds in DIR are kept")
    parser.add_argument("--out", type=Path, default=Path("bench-out"), metavar="DIR")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(CASES):
        parser.error(f"no case is called {min(unknown)}; there are {', '.join(CASES)}")
    numbers = ("threads", "rounds", "seconds", "tune_models", "tune_kernels")
    if wrong := [name for name in numbers if getattr(arguments, name) <= 0]:
        parser.error(f"--{wrong[0].replace('_', '-')} must be positive")

    claim(arguments.out, "ci/bench")
    stored = arguments.out / f"results-{arguments.threads}.json"
    results = json.loads(stored.read_text()) if stored.exists() else {}
    for name in arguments.names or CASES:
        results[name] = measure(name, arguments)
        results = {known: results[known] for known in CASES if known in results}
        write_whole(stored, json.dumps(results, indent=1))
    text = tables(results)
    write_whole(stored.with_suffix(".md"), text)
    plot(results, stored.with_suffix(".svg"))
    print(text, end="")
    ours = [r["contenders"].get(label, {}) for r in results.values() for label in (UNTUNED, TUNED)]
    return 1 if any("cannot_run" in result for result in ours) else 0


if __name__ == "__main__":
    sys.exit(main())
