"""Those that ci/bench compares, and their turns at one case."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from typing import Any

from bench_job import CannotRunError, Job
from bench_worker import Worker
from own_folder import write_whole


@dataclass(frozen=True)
class Contender:
    label: str
    runtime: str
    is_tuned: bool = False
    has_bf16: bool = False


CONTENDERS = {
    "untuned": Contender("Tilesmith", "tilesmith", has_bf16=True),
    "tuned": Contender("Tilesmith tuned", "tilesmith", is_tuned=True, has_bf16=True),
    "onnxruntime": Contender("ONNX Runtime", "onnxruntime"),
    "openvino": Contender("OpenVINO", "openvino", has_bf16=True),
    "ncnn": Contender("ncnn", "ncnn"),
    "tvm": Contender("TVM tuned", "tvm", is_tuned=True),
}
OURS = ("untuned", "tuned")
PEERS = ("onnxruntime", "openvino", "ncnn")

# By the contender's key. Each has what was measured and its times as `ms`, or else `cannot_run`.
Results = dict[str, dict[str, Any]]


class Entrant:
    """One contender at one case. After a failure it does nothing more."""

    def __init__(self, worker: Worker, job: Job) -> None:
        self.worker, self.job = worker, job
        self.result: dict[str, Any] = {}

    @property
    def can_run(self) -> bool:
        return "cannot_run" not in self.result

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        try:
            yield
        except CannotRunError as error:
            self.result = {"cannot_run": str(error)}

    def build(self, reuse: bool = False) -> None:
        """A failure is kept too, since a conversion can take long to fail."""
        record = self.job.folder / "built.json"
        if reuse and record.exists():
            self.result = json.loads(record.read_text())
            return
        shutil.rmtree(self.job.folder, ignore_errors=True)
        self.job.folder.mkdir()
        with self.recording_failure():
            self.result = self.worker.call("build", self.job)
        write_whole(record, json.dumps(self.result))

    def load(self) -> None:
        if self.can_run:
            with self.recording_failure():
                self.result |= {**self.worker.call("load", self.job), "ms": []}

    def time(self, seconds: float) -> None:
        if self.can_run:
            with self.recording_failure():
                self.result["ms"].append(self.worker.call("time", seconds))


def take_turns(entrants: dict[str, Entrant], rounds: int, seconds: float) -> Results:
    """So that a change in the machine's speed falls on all."""
    for _ in range(rounds):
        for entrant in entrants.values():
            entrant.time(seconds)
    return {key: entrant.result for key, entrant in entrants.items()}


def times_of(results: Results, key: str) -> list[float]:
    return list(results.get(key, {}).get("ms", []))


def fastest_peer(results: Results) -> str | None:
    timed = [key for key in results if key not in OURS and times_of(results, key)]
    return min(timed, key=lambda key: median(times_of(results, key)), default=None)


def speed(results: Results, key: str) -> float | None:
    """Over the fastest peer's, as the median over the rounds."""
    peer = fastest_peer(results)
    if not peer or not times_of(results, key):
        return None
    rounds = zip(times_of(results, key), times_of(results, peer), strict=True)
    return median(theirs / ours for ours, theirs in rounds)


def ours_failed(results: Results) -> bool:
    return any("cannot_run" in results.get(key, {}) for key in OURS)
