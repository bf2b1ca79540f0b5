"""Runs clang-tidy on every translation unit of the release build.

A unit that passed is not checked again until it, a header of it, its flags or clang-tidy changes.
The static analyzer costs many times more than the other checks, so it sees only the few source
files that changed last.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from unity import sources_of

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CONFIG = ROOT / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tilesmith" / "tidy"
CLANG_TIDY = "clang-tidy-22"
ANALYZER = "-*,clang-analyzer-*,-clang-analyzer-optin.*"
# LLVM keeps an instruction's operands before the object, which the analyzer takes for a stray read.
WITH_LLVM = ",-clang-analyzer-security.ArrayBound"
ANALYZED_FILES = 6


@dataclass(frozen=True)
class Unit:
    source: Path
    command: str
    includes: list[Path]
    checks: str  # Added to those of .clang-tidy.


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def includes_by_object() -> dict[str, list[Path]]:
    """What the compiler read for each object file, as Ninja recorded it."""
    records = output_of("ninja", "-C", str(BUILD), "-t", "deps").strip().split("\n\n")
    return {
        lines[0].split(": #deps")[0]: [BUILD / line.strip() for line in lines[1:]]
        for lines in map(str.splitlines, records)
    }


def recently_changed() -> list[Path]:
    """The product's newest source files, uncommitted ones first."""
    names = output_of("git", "ls-files", "--modified", "--others", "--exclude-standard")
    names += output_of("git", "log", "-20", "--format=", "--name-only")
    sources = [
        ROOT / name
        for name in dict.fromkeys(names.splitlines())
        if name.endswith(".cpp") and not name.endswith("_test.cpp") and (ROOT / name).exists()
    ]
    return sources[:ANALYZED_FILES]


def units() -> list[Unit]:
    includes = includes_by_object()
    analyzed = recently_changed()
    found: dict[Path, Unit] = {}
    alone: dict[Path, Unit] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        words = shlex.split(entry["command"])
        read = includes.get(words[words.index("-o") + 1])
        is_unity = source.parent.name == "Unity"
        if read is None or (source.is_relative_to(BUILD.resolve()) and not is_unity):
            continue  # Outside the default build, or generated.
        # A file that is built twice, with and without instrumentation, is checked once.
        checks = "-bugprone-suspicious-include"
        found.setdefault(sources_of(source)[0], Unit(source, entry["command"], read, checks))
        # The analyzer looks only at the file that it is given, and not into what that includes.
        for one in set(sources_of(source)) & set(analyzed):
            command = entry["command"].replace(f"-c {entry['file']}", f"-c {one}")
            builds_ir = any(path.match("llvm/IR/User.h") for path in read)
            analyzer = ANALYZER + (WITH_LLVM if builds_ir else "")
            alone.setdefault(one, Unit(one, command, read, analyzer))
    return [*alone.values(), *found.values()]


@cache
def digest(path: Path) -> bytes:
    """Of a file's text, wherever the checkout is."""
    return hashlib.sha256(path.read_bytes().replace(os.fsencode(ROOT), b"")).digest()


def fingerprint(unit: Unit, version: str) -> str:
    state = hashlib.sha256((version + unit.checks + unit.command.replace(str(ROOT), "")).encode())
    for path in [CONFIG, unit.source, *unit.includes]:
        state.update(digest(path))
    return state.hexdigest()


def passes(unit: Unit, stamp: Path) -> bool:
    # A database of one entry: clang-tidy would run every command that the build has for the file.
    entry = {"directory": str(BUILD), "file": str(unit.source), "command": unit.command}
    options = ["--quiet", f"--config-file={CONFIG}", f"--checks={unit.checks}"]
    with TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps([entry]))
        result = subprocess.run(
            [CLANG_TIDY, *options, f"-p={database}", str(unit.source)],
            check=False,
            capture_output=True,
            text=True,
        )
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = output_of(CLANG_TIDY, "--version")
    stamps = [(unit, PASSED / fingerprint(unit, version)) for unit in units()]
    due = [(unit, stamp) for unit, stamp in stamps if not stamp.exists()]
    # Longest first, so that no core is left alone with one at the end.
    due.sort(key=lambda job: (ANALYZER in job[0].checks, len(job[0].includes)), reverse=True)
    print(f"{len(due)} of {len(stamps)} translation units to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda job: passes(*job), due))
    return 0 if stamps and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
