"""What a runtime is asked to do, and how its runs are timed.

Each runtime has a module `bench_NAME` with two functions. `build(job)` leaves in the job's folder
what is worth keeping, and may give `build_s`, `tuning_s`, `trials`, `flop` and a `note`.
`load(job)` gives a `Loaded`.
"""

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from bench_case import Case
from model_folder import Arrays
from numpy.typing import NDArray

CACHE_LINE = 64
# Runs the model once, and then reads its outputs.
Loaded = tuple[Callable[[], object], Callable[[], Arrays]]


class CannotRunError(Exception):
    """Why a contender has no time for a case, in one line."""


@dataclass(frozen=True)
class Job:
    case: Case
    folder: Path
    threads: int
    precision: str = "f32"
    tuning_seconds: float = 0
    # Whether a peer may spend time on finding its fastest form of the model.
    compares_forms: bool = True

    def inputs(self) -> Arrays:
        inputs = self.buffers("in")
        for name, values in self.case.arrays("in").items():
            inputs[name][...] = values
        return inputs

    def buffers(self, kind: str) -> Arrays:
        return {name: aligned_like(values) for name, values in self.case.arrays(kind).items()}

    def require_close(self, error: float) -> None:
        """A lower precision is held to no tolerance: its error is what is measured."""
        if self.precision == "f32" and error > self.case.tolerance:
            raise CannotRunError(f"its outputs are off by {error:.1e} of the largest")


def aligned_like(array: NDArray[Any]) -> NDArray[Any]:
    """Zeros. Where NumPy's own arrays start in a cache line is chance, and changes their speed."""
    memory = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    memory.fill(0)
    return np.ndarray(array.shape, array.dtype, memory, -memory.ctypes.data % CACHE_LINE)


def output_of(*words: object, folder: Path | None = None) -> str:
    """Of a program. If that fails, the cause is its first error, or else the last that it said."""
    command = list(map(str, words))
    done = subprocess.run(command, capture_output=True, cwd=folder, text=True, errors="replace")
    if done.returncode != 0:
        said = done.stderr.strip().splitlines() or [done.stdout]
        cause = next((line for line in said if "error: " in line), said[-1])
        raise CannotRunError(f"{Path(command[0]).name} exited with {done.returncode}: {cause}")
    return done.stdout


def milliseconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return 1000 * (time.perf_counter() - start)


def median_ms(run: Callable[[], object], seconds: float) -> float:
    """As `tilesmith bench` measures: a fifth of the time to warm up, and at least three runs."""

    def sample(duration: float, least: int) -> list[float]:
        samples: list[float] = []
        deadline = time.perf_counter() + duration
        while len(samples) < least or time.perf_counter() < deadline:
            samples.append(milliseconds(run))
        return samples

    sample(seconds / 5, 1)
    return statistics.median(sample(seconds, 3))
