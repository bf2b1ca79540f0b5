"""Measure the harness against its planted faults."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import Queue
from subprocess import DEVNULL, PIPE
from typing import Any, TypeVar

from own_folder import empty

ROOT = Path(__file__).resolve().parents[2]
LIMIT_SECONDS = 60
# A campaign goes on for this long after the first finding, to see how many groups form.
GROUPING_SECONDS = 5
# Each pair corrupts one pass, so both have one blame. The first of each is far the easier to find.
PAIRS = [
    ("short-unroll", "zero-for-identity"),
    ("inclusive-guard", "max-drops-nan"),
    ("unbound-copy", "threads-start-at-zero"),
]

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Hunt:
    name: str
    seconds: float = math.inf
    blames: tuple[str, ...] = ()  # One for each group, that of the first finding first.
    is_blamed_rightly: bool = False
    size: int = 0
    seconds_to_reduce: float = 0

    def line(self) -> str:
        if not self.blames:
            return f"{self.name:30}not found"
        return (
            f"{self.name:30}{self.seconds:7.1f}{self.seconds_to_reduce:8.1f}{self.size:6}  "
            f"{', '.join(self.blames)}{'' if self.is_blamed_rightly else '  (wrongly)'}"
        )


@dataclass(frozen=True)
class Harness:
    program: Path
    out: Path
    seed: int

    def run(self, *arguments: object) -> Any:
        command = [str(self.program), *map(str, arguments), "--json"]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode not in (0, 1):
            sys.exit(f"{' '.join(command)} exited {finished.returncode}:\n{finished.stderr}")
        return json.loads(finished.stdout)

    def fuzz(self, plant: str, seconds: float, after_first: float | None = None) -> list[Any]:
        """Return the findings, the first seen first."""
        out = self.out / plant
        empty(out, "ci/plants")
        command: list[object] = [
            self.program,
            "fuzz",
            "--plant",
            plant,
            "--empty-corpus",
            "--jobs",
            1,
        ]
        command += ["--seed", self.seed, "--time", f"{seconds}s", "--out", out]
        with subprocess.Popen(list(map(str, command)), stdout=DEVNULL, stderr=PIPE) as campaign:
            assert campaign.stderr is not None
            if after_first is not None and any(b", blamed on " in line for line in campaign.stderr):
                time.sleep(after_first)
                campaign.terminate()
            said = campaign.communicate()[1].decode()
        if campaign.returncode not in (0, 1):
            sys.exit(f"the campaign for {plant} exited {campaign.returncode}:\n{said}")
        return list(json.loads((out / "report.json").read_text())["findings"])

    def right_blame(self, plant: Any, finding: Any) -> str | None:
        """For a waived check: the step, or else the pass, that is refused without the plant."""
        if plant["blame"] is not None:
            return str(plant["blame"])
        refusal = self.run("check", finding["file"])["cases"][0]["refusal"]
        if refusal is None:
            return None
        if refusal["step"] is None:
            return "map-threads"
        return steps_in(finding["case"])[int(refusal["step"])].split("(")[0].split()[-1]

    def hunt(self, plant: Any) -> Hunt:
        findings = self.fuzz(plant["name"], LIMIT_SECONDS, GROUPING_SECONDS)
        if not findings or findings[0]["seen_at"] > LIMIT_SECONDS:
            return Hunt(plant["name"])
        first = findings[0]
        return Hunt(
            name=plant["name"],
            seconds=first["seen_at"],
            blames=tuple(dict.fromkeys(finding["blame"] for finding in findings)),
            is_blamed_rightly=all(f["blame"] == self.right_blame(plant, f) for f in findings),
            size=size_of(first["case"]),
            seconds_to_reduce=first["seconds_to_reduce"],
        )

    def surfaced(self, pair: tuple[str, str]) -> set[str]:
        """Those of the two faults that, planted together, have a finding of their own."""
        seen: set[str] = set()
        for finding in self.fuzz(",".join(pair), LIMIT_SECONDS):
            causes = [
                n for n in pair if not self.run("replay", finding["file"], "--plant", n)["ok"]
            ]
            seen.update(causes if len(causes) == 1 else [])
        return seen


def steps_in(case: str) -> list[str]:
    lines = case.partition("\nschedule\n")[2].splitlines()
    return [line for line in lines if line.strip() and not line.startswith("expect")]


def size_of(case: str) -> int:
    """Declarations and steps. A model's listing has a line for each tensor and each node."""
    headers = ("#", "format ", "target ", "seed ", "schedule", "expect ", "opset ")
    return sum(bool(line.strip()) and not line.startswith(headers) for line in case.splitlines())


def on_one_core_each(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[Result]:
    cores: Queue[int] = Queue()
    for core in sorted(os.sched_getaffinity(0))[-jobs:]:
        cores.put(core)
    with ThreadPoolExecutor(
        cores.qsize(), initializer=lambda: os.sched_setaffinity(0, {cores.get()})
    ) as pool:
        yield from pool.map(work, items)


def marks(hunts: list[Hunt]) -> list[tuple[str, bool]]:
    """Each figure, and whether it meets its mark."""
    found = [hunt for hunt in hunts if hunt.blames]
    clear = sum(hunt.is_blamed_rightly and len(hunt.blames) == 1 for hunt in found)
    rightly = sum(hunt.is_blamed_rightly for hunt in found)
    seconds = statistics.median(hunt.seconds for hunt in hunts)
    size = statistics.median([hunt.size for hunt in found] or [math.inf])
    reducing = statistics.median([hunt.seconds_to_reduce for hunt in found] or [math.inf])
    count = len(hunts)
    return [
        (f"{len(found)} of {count} found within {LIMIT_SECONDS} s", len(found) >= 0.95 * count),
        (f"median time to find: {seconds:.1f} s", seconds < 5),
        (f"{rightly} blamed rightly, {clear} of them in one group", clear >= 0.9 * count),
        (f"median reduced case: {size:g} declarations and steps", size <= 8),
        (f"median time to reduce: {reducing:.1f} s", reducing < 10),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="without one, all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--out", type=Path, default=Path("fuzz-out/plants"), metavar="DIR")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/tilesmith")
    arguments = parser.parse_args()

    harness = Harness(arguments.program, arguments.out, arguments.seed)
    plants = {plant["name"]: plant for plant in harness.run("fuzz", "--list-plants")["details"]}
    if unknown := set(arguments.names) - set(plants):
        parser.error(f"these are no planted faults: {', '.join(sorted(unknown))}")

    print(f"{'fault':30}{'find, s':>7}{'reduce':>8}{'size':>6}  groups")
    hunts = []
    chosen = [plants[name] for name in arguments.names or plants]
    for hunt in on_one_core_each(harness.hunt, chosen, arguments.jobs):
        print(hunt.line(), flush=True)
        hunts.append(hunt)
    figures = marks(hunts)
    pairs = [pair for pair in PAIRS if set(pair) <= set(arguments.names or plants)]
    for pair, seen in zip(
        pairs, on_one_core_each(harness.surfaced, pairs, arguments.jobs), strict=True
    ):
        figures.append((f"{' with '.join(pair)}: {len(seen)} of 2 surfaced", len(seen) == 2))

    print()
    for text, is_met in figures:
        print(text if is_met else f"{text}  (short of its mark)")
    return 0 if all(is_met for _, is_met in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
