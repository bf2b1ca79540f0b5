"""The four that ci/bench compares. Each step is a process, so none runs during another's turn."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from bench_cases import TILESMITH, Case

UNTUNED, TUNED, ONNX_RUNTIME, TVM = "Tilesmith", "Tilesmith tuned", "ONNX Runtime", "TVM tuned"
KEYS = {"untuned": UNTUNED, "tuned": TUNED, "onnxruntime": ONNX_RUNTIME, "tvm": TVM}


class CannotRunError(Exception):
    """The last line that a process wrote before it failed."""


def json_of(log: Path, *words: object) -> Any:
    """The object that a process prints last, with its `seconds` and its `peak_mb` of memory."""
    start = time.perf_counter()
    usage = log.with_suffix(".memory")
    # A child of this process would start with this one's peak.
    command = ["time", "--quiet", "--format=%M", f"--output={usage}", *map(str, words)]
    with log.open("w") as errors:
        finished = subprocess.run(command, stdout=subprocess.PIPE, stderr=errors, check=False)
    if finished.returncode != 0:
        said = log.read_text(errors="replace").strip().splitlines() or [
            f"exit {finished.returncode}"
        ]
        raise CannotRunError(said[-1].replace(os.fspath(Path.cwd()), "."))
    output = finished.stdout.decode(errors="replace")
    printed = json.loads(output[("\n" + output).rindex("\n{") :])
    return {
        **printed,
        "seconds": time.perf_counter() - start,
        "peak_mb": int(usage.read_text()) / 1e3,
    }


class Contender(Protocol):
    @property
    def folder(self) -> Path: ...

    def build(self) -> Any:
        """Gives `compile_s`, and may give `tuning_s`, `trials`, `flop` and a `note`."""

    def run(self) -> None:
        """Leaves the outputs in `folder / "out"`."""

    def bench(self, seconds: float) -> Any:
        """Gives `median_ms` and `peak_mb`."""


@dataclass(frozen=True)
class Tilesmith:
    case: Case
    folder: Path
    threads: int
    tuning_seconds: float

    def call(self, command: str, *words: object) -> Any:
        return json_of(self.folder / f"{command}.log", TILESMITH, command, *words, "--json")

    def build(self) -> Any:
        built, records = {}, []
        if self.tuning_seconds:
            records = ["--db", self.folder / "tuning.db"]
            options = [
                "--time",
                self.tuning_seconds,
                "--threads",
                self.threads,
                "--out",
                self.folder,
            ]
            tuned = self.call("tune", self.case.ours, *records, *options)
            built = {"tuning_s": tuned["seconds"], "trials": tuned["trials"]}
        compiled = self.call("compile", self.case.ours, *records, "-o", self.folder / "model.so")
        return {**built, "compile_s": compiled["seconds"], "flop": compiled["flop"]}

    def job(self) -> list[object]:
        inputs = [f"--input={path.stem}={path}" for path in self.case.folder.glob("in/*.npy")]
        return [self.folder / "model.so", "--threads", self.threads, *inputs]

    def run(self) -> None:
        self.call("run", *self.job(), "--output-dir", self.folder / "out")

    def bench(self, seconds: float) -> Any:
        return self.call("bench", *self.job(), "--time", seconds)


@dataclass(frozen=True)
class Peer:
    case: Case
    folder: Path
    threads: int
    tuning_seconds: float

    def call(self, action: str, seconds: float) -> Any:
        script = Path(__file__).with_name(f"bench_{self.folder.name}.py")
        options = [
            "--inputs",
            self.case.folder / "in",
            "--threads",
            self.threads,
            "--time",
            seconds,
        ]
        log = self.folder / f"{action}.log"
        return json_of(log, sys.executable, script, action, self.case.theirs, self.folder, *options)

    def build(self) -> Any:
        return self.call("build", self.tuning_seconds)

    def run(self) -> None:
        self.call("run", 0)

    def bench(self, seconds: float) -> Any:
        return self.call("bench", seconds)


def contender(key: str, case: Case, threads: int, tuning_seconds: float) -> Contender:
    kind = Tilesmith if KEYS[key] in (UNTUNED, TUNED) else Peer
    return kind(
        case, case.folder / key, threads, tuning_seconds if KEYS[key] in (TUNED, TVM) else 0
    )
