"""Tune models, check them in process and exported, and time them beside their defaults."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from own_folder import empty

TILESMITH = Path(__file__).resolve().parents[2] / "build/bin/tilesmith"
MODELS = ["resnet18", "bert-base", "vgg16", "inception-v3", "conv3d-48"]
# If two libraries are as fast, one wins every round once in 128 runs.
ROUNDS = 7
# The planner must have had a choice of measured layouts for the tasks whose names start so.
# This export of VGG-16 has its first two dense layers as convolutions.
MUST_PLAN = {"vgg16": ("Conv_39", "Conv_41", "Gemm"), "conv3d-48": ("Conv",)}


class SmokeError(Exception):
    """A command failed, or a model missed its mark."""


def tilesmith(*arguments: str | Path) -> Any:
    """Run a command, whose progress stays on the terminal, and return its JSON."""
    command = [str(TILESMITH), *map(str, arguments), "--json"]
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        raise SmokeError(f"{' '.join(command)} exited {finished.returncode}:\n{finished.stdout}")
    return json.loads(finished.stdout)


def smoke(folder: Path, time: str, out: Path) -> str:
    """Return the model's line of the table."""
    empty(out, "ci/smoke")
    model, database = folder / "model.onnx", out / "tuning.db"
    tuned = tilesmith("tune", model, "--db", database, "--time", time, "--out", out)
    tilesmith("check", folder, "--db", database, "--export")

    libraries = out / "default.so", out / "tuned.so"
    tilesmith("compile", model, "-o", libraries[0])
    tilesmith("compile", model, "-o", libraries[1], "--db", database)
    rounds = [
        [tilesmith("bench", library, "--time", "500ms")["median_ms"] for library in libraries]
        for _ in range(ROUNDS)
    ]
    for library in libraries:
        library.unlink()

    gains = [default / best for default, best in rounds]
    default_ms, tuned_ms = (statistics.median(times) for times in zip(*rounds, strict=True))
    planned = sum(layout["measured"] > 1 for layout in tuned["layouts"])
    blocked = sum(layout["block"] > 0 for layout in tuned["layouts"])
    line = (
        f"{folder.name:14}{tuned['trials']:7}{planned:9}{blocked:9}{default_ms:12.2f}{tuned_ms:10.2f}"
        f"{statistics.median(gains):9.2f} ({min(gains):.2f} to {max(gains):.2f})"
    )
    if max(gains) < 1:
        raise SmokeError(f"it is slower in every round:\n{line}")
    if folder.name in MUST_PLAN:
        kind = MUST_PLAN[folder.name]
        choices = [row["measured"] for row in tuned["layouts"] if row["task"].startswith(kind)]
        if min(choices, default=0) < 2:
            raise SmokeError(f"some of {kind} had no choice of layouts:\n{line}")
    return line


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=MODELS, metavar="NAME")
    parser.add_argument("--time", default="90s", help="of tuning, for each model")
    parser.add_argument("--models", type=Path, default=Path("models"), metavar="DIR")
    parser.add_argument("--out", type=Path, default=Path("smoke-out"), metavar="DIR")
    arguments = parser.parse_args()

    lines = ["model          trials  planned  blocked  default ms  tuned ms  speed-up"]
    failed = []
    for name in arguments.names:
        print(f"== {name}", file=sys.stderr)
        try:
            lines.append(smoke(arguments.models / name, arguments.time, arguments.out / name))
        except SmokeError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
    print("\n".join(lines))
    print(f"smoke failed: {' '.join(failed)}" if failed else "smoke passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
