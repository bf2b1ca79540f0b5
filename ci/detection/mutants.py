"""Measure the harness against faults that nobody chose."""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from mutations import Mutation, mutations_of
from own_folder import claim, write_whole
from unity import sources_of

ROOT = Path(__file__).resolve().parents[2]
MARK = 0.75
FUZZER, WASTE = "bin/tilesmith-fuzzer", "bin/bench-waste"
# The folders whose edits can change the work that a kernel does.
SHAPES_KERNELS = re.compile(r"compiler/(ir|arith|analysis|schedule|autoschedule|lower|tune/space)/")
BY_VALUE = re.compile(": (wrong-value|inaccurate):")
# Seconds beyond its time after which a fuzzer hangs. It may be in a generator, which libFuzzer does
# not watch, or only in a batch of GPU kernels.
PATIENCE = 30

# The targets that exercise a file, each with its share of the time. The first match counts, and
# `schedule:split` is `schedule` with that focus.
PLANS = [
    (r"graph/winograd/", {"forms": 3, "tuned-graph": 2}),
    (r"graph/precision", {"bf16-graph": 1}),
    (r"graph/layouts/selection", {"selection": 1, "tuned-graph": 1}),
    (r"graph/layouts/", {"tuned-graph": 1}),
    (
        r"onnx/(file|import|writer|input_shapes|external)|graph/model",
        {"spelling": 2, "import": 2, "parse-onnx": 2},
    ),
    (r"onnx/", {"import": 12, "parse-onnx": 5, "spelling": 1}),
    (r"graph/", {"graph": 3, "tuned-graph": 2, "import": 1}),
    (r"analysis/iteration_map", {"sweep": 2, "iteration-map": 2, "schedule": 1}),
    (r"analysis/region", {"sweep": 2, "region": 2, "schedule": 1}),
    (r"arith/machine_arithmetic", {"sweep": 2, "machine-arithmetic": 1, "schedule": 1}),
    (r"arith/rules/(parse_rules|rule_set)", {"sweep": 2, "parse-rules": 1, "schedule": 1}),
    (r"arith/(validate|enumerate|simplify/safety)", {"sweep": 1, "schedule": 3, "large": 2}),
    (r"arith/", {"sweep": 5, "simplify": 1, "schedule": 2}),
    (r"primitives/(bind|cooperative_fetch)\.", {"gpu": 1, "gpu-blind:{}": 1}),
    (r"primitives/(set_scope|cache_read|cache_write)\.", {"schedule:{}": 2, "gpu-blind:{}": 1}),
    (r"primitives/(\w+)\.", {"schedule:{}": 5, "space": 1}),
    (r"sizes\.|fit_loops|trip_count|open_bounds|polynomial", {"sizes": 3, "gpu-sizes": 1}),
    (r"lower/gpu/|autoschedule/gpu/", {"gpu": 6, "gpu-blind": 2, "large": 1}),
    (r"codegen/gpu/|runtime/gpu/|driver/device", {"gpu": 1}),
    (r"codegen/", {"schedule": 4, "import": 1}),
    (
        r"ir/text/|support/(text/|source|error)",
        {"parse-tile": 2, "schedule": 1, "parse-expression": 1},
    ),
    (r"runtime/npy", {"parse-npy": 1}),
    (r"tune/space/", {"space": 3, "tuned-graph": 1}),
    (r"tune/", {"tuned-graph": 1}),
    (r"export/|runtime/", {"tuned-graph": 2, "schedule": 1}),
    (r"autoschedule/", {"schedule": 2, "space": 1, "graph": 2, "layers": 1}),
    (r"", {"schedule": 5, "space": 1, "gpu": 2}),
]


def plan_for(path: Path) -> dict[str, float]:
    match, plan = next((m, plan) for regex, plan in PLANS if (m := re.search(regex, str(path))))
    return {
        name.format(*match.groups()): share / sum(plan.values()) for name, share in plan.items()
    }


class Builder:
    """Makes programs with one object replaced. It only reads the checkout and its build."""

    def __init__(self, build: Path) -> None:
        self.build = build
        self.links = {program: self.link_of(program) for program in (FUZZER, WASTE)}
        entries = json.loads((build / "compile_commands.json").read_text())
        # Where a source is compiled twice, the copy with counters wins.
        entries.sort(key=lambda entry: "/counted_" in entry["command"])
        self.compiles = {
            source: shlex.split(entry["command"])
            for entry in entries
            if re.search(r"/(counted|tilesmith)_\w+\.dir/", entry["command"])
            for source in sources_of(Path(entry["file"]))
        }

    def link_of(self, program: str) -> list[str]:
        listing = ["ninja", "-C", str(self.build), "-t", "commands", "-s", program]
        return shlex.split(subprocess.check_output(listing, text=True).split(" && ")[1])

    def check(self) -> None:
        """A build that compiles nothing would have every mutant replaced, without end."""
        source, words = next(iter(self.compiles.items()))
        compiling = [*words[: words.index("-o")], "-fsyntax-only", str(source)]
        if subprocess.run(compiling, cwd=self.build, check=False).returncode:
            sys.exit(f"error: {source} does not compile even with no edit")

    def command_for(self, mutation: Mutation) -> list[str] | None:
        """None for the source of a program of its own, which no generated case runs mutated."""
        return self.compiles.get((self.build.parent / mutation.path).resolve())

    def compile(self, mutation: Mutation, words: list[str], scratch: Path) -> bool:
        source, unit = scratch / mutation.path.name, scratch / "unit.cxx"
        source.write_text("".join(mutation.edited()))
        original = (self.build.parent / mutation.path).resolve()
        included = [source if one == original else one for one in sources_of(Path(words[-1]))]
        unit.write_text("".join(f'#include "{one}"\n' for one in included))
        output = ["-w", "-O1", "-o", str(scratch / "mutated.o"), "-c", str(unit)]
        compiling = [*words[: words.index("-o")], *output]
        return not subprocess.run(compiling, cwd=self.build, capture_output=True).returncode

    def link(self, program: str, words: list[str], scratch: Path) -> Path:
        """The mutated object comes first, so that a library's copy goes unused."""
        if not (scratch / "bin").exists():
            (scratch / "bin").mkdir()
            (scratch / "share").symlink_to(self.build / "share")
            for helper in (self.build / "bin").iterdir():
                if f"bin/{helper.name}" not in self.links:
                    (scratch / "bin" / helper.name).symlink_to(helper)
        linker, *rest = self.links[program]
        plain = words[words.index("-o") + 1]
        rest = [str(scratch / word) if word == program else word for word in rest if word != plain]
        counters = ["-fsanitize=fuzzer-no-link"] if program == WASTE else []
        linking = [linker, str(scratch / "mutated.o"), *rest, *counters]
        subprocess.run(linking, cwd=self.build, check=True)
        return scratch / program


def wastes(program: Path) -> bool:
    try:
        command = [program, ROOT / "reports/waste.txt"]
        return subprocess.run(command, capture_output=True, timeout=PATIENCE).returncode != 0
    except subprocess.TimeoutExpired:
        return True


def failure_of(fuzzer: Path, scratch: Path, seconds: int, *arguments: str | Path) -> str | None:
    command = [fuzzer, f"-max_total_time={seconds}", "-rss_limit_mb=3072", *arguments]
    environment = {**os.environ, "TMPDIR": str(scratch)}
    try:
        finished = subprocess.run(
            command, cwd=scratch, env=environment, capture_output=True, timeout=seconds + PATIENCE
        )
    except subprocess.TimeoutExpired:
        return "hang"
    if finished.returncode == 0:
        return None
    said = re.search(rb"^([a-z-]+:[\w -]+)$|ERROR: libFuzzer: (.*)", finished.stderr, re.MULTILINE)
    return (said[1] or said[2]).decode() if said else f"exit {finished.returncode}"


@dataclass(frozen=True)
class Trial:
    builder: Builder
    seconds: int
    seed: int

    def __call__(self, mutation: Mutation) -> dict[str, Any]:
        words, caught = self.builder.command_for(mutation), None
        with TemporaryDirectory(prefix="tilesmith-mutant-") as folder:
            scratch = Path(folder)
            if words and not self.builder.compile(mutation, words, scratch):
                return {"compiles": False}
            shapes_kernels = SHAPES_KERNELS.match(str(mutation.path))
            if words and shapes_kernels and wastes(self.builder.link(WASTE, words, scratch)):
                caught = "waste"
            elif words:
                fuzzer = self.builder.link(FUZZER, words, scratch)
                caught = self.catch(fuzzer, scratch, plan_for(mutation.path))
            return {"compiles": True, "caught": caught, "seconds": self.seconds}

    def catch(self, fuzzer: Path, scratch: Path, plan: dict[str, float]) -> str | None:
        for name, share in plan.items():
            target, _, focus = name.partition(":")
            options = [
                f"--target={target}",
                f"--focus={focus}",
                f"-seed={self.seed + self.seconds}",
            ]
            seconds = max(round(share * self.seconds), 1)
            failure = failure_of(fuzzer, scratch, seconds, *options, "-exact_artifact_path=case")
            if failure is None:
                continue
            # A case that fails without the mutant too says nothing of the mutant.
            plain, case = self.builder.build / "bin" / fuzzer.name, scratch / "case"
            again = [*options, case] if case.exists() else options
            control = failure_of(plain, scratch, seconds, *again)
            only_mutant_accepts = control != failure and str(control).startswith("invalid-case")
            if control is None or only_mutant_accepts:
                return f"{target}: {failure}"
            print(f"warning: {target} fails with no mutant: {failure}", file=sys.stderr)
            case.unlink(missing_ok=True)
        return None


def sample(root: Path, folders: list[str], seed: int) -> Iterator[Mutation]:
    """All mutations of the folders, in a random order."""
    sources = sorted(
        path.relative_to(root)
        for folder in folders
        for path in (root / "compiler" / folder).rglob("*.cpp")
        if not path.name.endswith("_test.cpp")
    )
    named = {m.name: m for path in sources for m in mutations_of(root, path)}
    # Each draws its own place, so that an edit to one file leaves the rest of a sample as it was.
    return iter(sorted(named.values(), key=lambda m: random.Random(f"{seed} {m.name}").random()))


def report(tried: list[tuple[Mutation, Any]], out: Path) -> bool:
    """Return whether the mark is met."""
    survivors = sorted((m for m, result in tried if not result["caught"]), key=lambda m: m.path)
    text = "".join(f"# {m.name}\n{m.diff()}\n" for m in survivors)
    write_whole(out / "survivors.diff", text)
    print(text, end="")

    missed = Counter(m.path.parts[1] for m in survivors)
    for folder, drawn in sorted(Counter(m.path.parts[1] for m, _ in tried).items()):
        print(f"{folder:14}{drawn - missed[folder]:3} of {drawn}")
    how = [result["caught"] for _, result in tried if result["caught"]]
    by_value = sum(bool(BY_VALUE.search(caught)) for caught in how)
    print(f"{len(how)} of {len(tried)} mutants were caught:", end=" ")
    print(f"{by_value} by a wrong value, and {how.count('waste')} by the counts of waste.")
    return len(how) >= MARK * len(tried)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="FOLDER", help="in compiler/")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1, help="picks the sample")
    parser.add_argument("--time", type=int, default=60, metavar="SECONDS", help="for each mutant")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--out", type=Path, default=Path("fuzz-out/mutants"), metavar="DIR")
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="DIR")
    parser.add_argument("--resume", action="store_true", help="keep the results that DIR holds")
    arguments = parser.parse_args()

    claim(arguments.out, "ci/mutants")
    build = arguments.build.resolve()
    trial = Trial(Builder(build), arguments.time, arguments.seed)
    folders = arguments.folders or ["."]
    for folder in folders:
        if not (build.parent / "compiler" / folder).is_dir():
            parser.error(f"compiler/ has no folder {folder}")
    trial.builder.check()
    if wastes(build / WASTE):
        sys.exit("error: the counts of waste have risen even with no edit")
    ledger = arguments.out / "results.json"
    results = json.loads(ledger.read_text()) if arguments.resume and ledger.exists() else {}
    candidates, lock = sample(build.parent, folders, arguments.seed), Lock()

    def next_that_compiles(_: int) -> tuple[Mutation, Any] | None:
        while True:
            with lock:
                mutation = next(candidates, None)
            if mutation is None:
                return None
            result = results.get(mutation.name)
            is_open = result and result["compiles"] and not result["caught"]
            if not result or (is_open and result["seconds"] < arguments.time):
                result = trial(mutation)
                with lock:
                    results[mutation.name] = result
                    write_whole(ledger, json.dumps(results, indent=1))
                if result["compiles"]:
                    print(f"{mutation.name:40}{result['caught'] or 'survived'}", file=sys.stderr)
            if result["compiles"]:
                return mutation, result

    with ThreadPoolExecutor(arguments.jobs) as pool:
        tried = [one for one in pool.map(next_that_compiles, range(arguments.count)) if one]
    return 0 if report(tried, arguments.out) else 1


if __name__ == "__main__":
    sys.exit(main())
