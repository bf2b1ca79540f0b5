"""Run one campaign over a Ray cluster, in slices of one CPU each."""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cluster_slice
from cluster_local import LOOPBACK, QUIET, local_cluster
from cluster_slice import SHORTEST_SLICE, Files, SliceError, pack, run_slice, unpack

ROOT = Path(__file__).resolve().parents[2]
SAMPLE_A_TARGET = 50
# A merge reads and writes the whole report, so slices wait to be merged together.
SECONDS_BETWEEN_MERGES = 10
# Reductions under way may make a slice this much longer. After that its node counts as lost.
OVERTIME = 300
# Without any CPU, the campaign waits this long for a node to join.
PATIENCE = 300
# For each CPU. So many errors with no good slice between them are no accident of one node.
MOST_ERRORS_IN_A_ROW = 3
OWN_OPTIONS = ("--time", "--jobs", "--seed", "--out", "--cases", "--first", "--json")


def seconds_in(text: str) -> float:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)(ms|[smh]?)", text)):
        raise argparse.ArgumentTypeError(f"`{text}` is not a duration such as 60s, 10m or 8h")
    return float(match[1]) * {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600}[match[2]]


def size_of(files: Files) -> int:
    return sum(len(name) + len(contents) for name, contents in files.items())


@dataclass
class Traffic:
    started: int = 0
    merged: int = 0
    lost: int = 0
    bytes_out: int = 0
    bytes_in: int = 0
    merging_seconds: float = 0

    def __str__(self) -> str:
        merged = max(self.merged, 1)
        return (
            f"{self.merged} slices merged, {self.lost} lost. Each took "
            f"{self.bytes_out / max(self.started, 1) / 1e3:.0f} kB, returned "
            f"{self.bytes_in / merged / 1e3:.0f} kB, and was merged in "
            f"{self.merging_seconds / merged:.2f} s"
        )


@dataclass
class Coordinator:
    ray: Any
    arguments: argparse.Namespace
    start: float = field(default_factory=time.monotonic)
    traffic: Traffic = field(default_factory=Traffic)
    deadlines: dict[Any, float] = field(default_factory=dict)
    unmerged: list[Files] = field(default_factory=list)
    corpus: list[list[Path]] = field(default_factory=list)
    earlier_seconds: float = 0
    most_jobs: int = 1
    summary: str = ""
    status: int = 0
    errors_in_a_row: int = 0
    is_interrupted: bool = False

    def __post_init__(self) -> None:
        self.task = self.ray.remote(num_cpus=1, max_retries=0)(run_slice)
        self.choices = random.Random(self.arguments.seed)
        if (report := self.arguments.out / "report.json").exists():
            self.earlier_seconds = json.loads(report.read_text())["seconds"]
        self.list_corpus()

    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def list_corpus(self) -> None:
        self.corpus = [list(target.iterdir()) for target in self.arguments.out.glob("corpus/*")]

    def launch(self, seconds: float) -> None:
        arguments = self.arguments
        paths = [
            path
            for cases in self.corpus
            for path in self.choices.sample(cases, min(len(cases), SAMPLE_A_TARGET))
        ]
        sample = pack(paths, arguments.out)
        seed = arguments.seed + self.traffic.started
        command = [arguments.node_program or str(arguments.program), "fuzz", *arguments.fuzz]
        command += ["--jobs", "1", "--seed", str(seed)]
        started = self.task.remote(command, sample, time.time() + seconds)
        self.deadlines[started] = self.elapsed() + seconds + OVERTIME
        self.traffic.started += 1
        self.traffic.bytes_out += size_of(sample)

    def lose(self, why: str) -> None:
        self.traffic.lost += 1
        print(f"warning: a slice was lost: {why}", file=sys.stderr)

    def note(self, error: Any) -> None:
        if not isinstance(error, SliceError):
            return self.lose(type(error).__name__)
        cause = str(error.cause)  # type: ignore[attr-defined]
        self.errors_in_a_row += 1
        if self.errors_in_a_row >= MOST_ERRORS_IN_A_ROW * self.most_jobs:
            raise SliceError(cause) from error
        return self.lose(cause)

    def collect(self) -> None:
        running = list(self.deadlines)
        for done in self.ray.wait(running, num_returns=len(running), timeout=1)[0]:
            del self.deadlines[done]
            try:
                files = self.ray.get(done)
            except self.ray.exceptions.RayError as error:
                self.note(error)
                continue
            if files:
                self.unmerged.append(files)
                self.errors_in_a_row = 0
            else:
                self.lose("no node had a CPU for it in time")
        for late in [one for one, end in self.deadlines.items() if end < self.elapsed()]:
            del self.deadlines[late]
            self.ray.cancel(late, force=True)
            self.lose("it did not end")

    def merge(self) -> None:
        slices, self.unmerged = self.unmerged, []
        if not slices:
            return
        start = time.monotonic()
        with TemporaryDirectory(prefix="tilesmith-merge-") as scratch:
            folders = [Path(scratch, str(number)) for number in range(len(slices))]
            for files, folder in zip(slices, folders, strict=True):
                unpack(files, folder)
            command = [self.arguments.program, "merge", *folders, "-o", self.arguments.out]
            command += ["--elapsed", f"{self.earlier_seconds + self.elapsed():.1f}s"]
            command += ["--jobs", str(self.most_jobs)]
            # In a session of its own, Ctrl-C does not cut it short.
            finished = subprocess.run(
                command, capture_output=True, text=True, start_new_session=True
            )
        if finished.returncode not in (0, 1):
            raise SliceError(finished.stderr.strip())
        self.summary, self.status = finished.stdout, finished.returncode
        self.list_corpus()
        self.traffic.merged += len(slices)
        self.traffic.bytes_in += sum(map(size_of, slices))
        self.traffic.merging_seconds += time.monotonic() - start
        totals = next(line for line in self.summary.splitlines() if re.match(r"[\d,]+ case", line))
        print(totals, file=sys.stderr)

    def interrupt(self, *_: object) -> None:
        """Only notes it, so that a merge under way is finished."""
        print("Interrupted. The same command adds to this campaign", file=sys.stderr)
        self.is_interrupted = True

    def run(self) -> None:
        next_merge = last_cpu = 0.0
        while not self.is_interrupted:
            left = self.arguments.time - self.elapsed()
            if left < SHORTEST_SLICE and not self.deadlines:
                return
            # Nodes come and go.
            if cpus := int(self.ray.cluster_resources().get("CPU", 0)):
                last_cpu = self.elapsed()
            elif self.elapsed() > last_cpu + PATIENCE:
                raise SliceError(f"error: the cluster has had no CPU for {PATIENCE} s")
            self.most_jobs = max(self.most_jobs, cpus)
            while left >= SHORTEST_SLICE and len(self.deadlines) < cpus:
                self.launch(min(self.arguments.slice, left))
            if self.deadlines:
                self.collect()
            else:
                time.sleep(1)
            if self.unmerged and self.elapsed() >= next_merge:
                self.merge()
                next_merge = self.elapsed() + SECONDS_BETWEEN_MERGES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--address", metavar="HOST:PORT", help="of a cluster that is running")
    where.add_argument("--nodes", type=int, default=1, metavar="N", help="of a local one")
    parser.add_argument("--time", type=seconds_in, default="8h")
    parser.add_argument("--slice", type=seconds_in, default="5m", help="the most that is lost")
    parser.add_argument(
        "--seed", type=int, default=random.getrandbits(32), help="the first slice's"
    )
    parser.add_argument("--out", type=Path, default=Path("fuzz-out/cluster"), metavar="DIR")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/tilesmith")
    parser.add_argument("--node-program", metavar="PATH", help="if the nodes keep it elsewhere")
    parser.add_argument("fuzz", nargs="*", metavar="ARGUMENT", help="for `tilesmith fuzz`")
    arguments = parser.parse_args()
    if taken := [word for word in arguments.fuzz if word.partition("=")[0] in OWN_OPTIONS]:
        parser.error(f"{taken[0]} is not for the slices")
    if min(arguments.time, arguments.slice) <= SHORTEST_SLICE or arguments.nodes < 1:
        parser.error(f"it takes a node, and over {SHORTEST_SLICE} s")
    arguments.program = arguments.program.resolve()
    return arguments


def main() -> int:
    arguments = parse_arguments()
    os.environ.update(QUIET if arguments.address else QUIET | LOOPBACK)
    import ray

    # The nodes need no checkout.
    ray.cloudpickle.register_pickle_by_value(cluster_slice)
    with ExitStack() as stack:
        address = arguments.address or stack.enter_context(local_cluster(arguments.nodes))
        ray.init(address, logging_level="ERROR", log_to_driver=False)
        stack.callback(ray.shutdown)
        coordinator = Coordinator(ray, arguments)
        signal.signal(signal.SIGINT, coordinator.interrupt)
        try:
            try:
                coordinator.run()
            finally:
                coordinator.merge()
        except SliceError as error:
            print(error, file=sys.stderr)
            return 2
    print(f"{coordinator.summary}{coordinator.traffic}")
    return coordinator.status if coordinator.traffic.merged else 3


if __name__ == "__main__":
    sys.exit(main())
