"""Times one library with open sizes beside libraries that are compiled for each shape.

python3 benchmarks/models/open_sizes.py MODEL.onnx batch_size=1:8 sequence_length=1:512
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

TILESMITH = Path(__file__).parents[2] / "build/bin/tilesmith"


def tilesmith(*arguments: str | Path) -> Any:
    done = subprocess.run([TILESMITH, *arguments, "--json"], check=True, capture_output=True)
    return json.loads(done.stdout)


def milliseconds(library: Path, *options: str) -> float:
    return float(tilesmith("bench", library, *options)["median_ms"])


def drawn_shape(ranges: list[str], draws: random.Random) -> list[str]:
    """Each size is uniform over its range."""
    sizes = []
    for text in ranges:
        name, _, ends = text.partition("=")
        least, most = map(int, ends.split(":"))
        sizes.append(f"{name}={draws.randint(least, most)}")
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("ranges", nargs="+", metavar="SIZE=LEAST:MOST", help="where to draw from")
    parser.add_argument("--shapes", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=3, help="how often the two take turns")
    given = parser.parse_args()

    draws = random.Random(given.seed)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        opened, fixed = Path(folder, "open.so"), Path(folder, "fixed.so")
        tilesmith("compile", given.model, "-o", opened)
        for _ in range(given.shapes):
            sizes = drawn_shape(given.ranges, draws)
            options = [f"--shape={size}" for size in sizes]
            tilesmith("compile", given.model, "-o", fixed, *options)
            turns = [
                (milliseconds(fixed), milliseconds(opened, *options)) for _ in range(given.turns)
            ]
            fixed_ms, open_ms = map(statistics.median, zip(*turns, strict=True))
            ratios.append(fixed_ms / open_ms)
            print(*sizes, f"fixed {fixed_ms:.4g} ms, open {open_ms:.4g} ms: {ratios[-1]:.2f}")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
