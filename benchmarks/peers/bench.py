"""Time models and single kernels under Tilesmith and its peers, once their outputs agree.

The contenders take turns, so that a change in the machine's speed falls on all.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from bench_campaign import run_campaign
from bench_case import ROOT
from bench_cases import CASES, GROUPS, KERNELS
from bench_contenders import CONTENDERS, OURS, PEERS
from model_folder import MODELS
from own_folder import claim
from sweep.operators import MAKERS, mismatch
from sweep.timing import run_sweep


def keys(text: str) -> list[str]:
    named = {key for word in text.split(",") for key in (PEERS if word == "peers" else [word])}
    if unknown := named - set(CONTENDERS):
        raise argparse.ArgumentTypeError(
            f"{min(unknown)} is not among {', '.join(CONTENDERS)} and peers"
        )
    return [key for key in CONTENDERS if key in named]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=", ".join([*GROUPS, *CASES]))
    add("--threads", type=int, default=2)
    add("--rounds", type=int, default=5)
    add("--seconds", type=float, help="for each contender in each round: 1, or 0.02 in a sweep")
    add("--sweep", type=int, metavar="SEED", help="time the operators NAME, or all, as drawn nodes")
    add("--draws", type=int, default=1, help="in a sweep, for each operator at each size")
    add("--tune-models", type=float, default=600, metavar="SECONDS")
    add("--tune-kernels", type=float, default=60, metavar="SECONDS")
    add("--precision", choices=["f32", "bf16"], default="f32", help="of Tilesmith and OpenVINO")
    add(
        "--contenders",
        type=keys,
        default=[*OURS, *PEERS],
        help=f"among {','.join(CONTENDERS)}; peers stands for {','.join(PEERS)}",
    )
    add("--interfaces", action="store_true", help="also time `run`'s way, and the C++ library")
    add("--reuse", type=keys, default=[], help="those whose builds in DIR are kept")
    add("--out", type=Path, default=Path("bench-out"), metavar="DIR")
    return parser


def export_missing(names: list[str]) -> None:
    if missing := [name for name in names if name not in KERNELS and not (MODELS / name).exists()]:
        subprocess.run([ROOT / "ci/models", *missing], check=True)


def named_cases(parser: argparse.ArgumentParser, words: list[str]) -> list[str]:
    names = [name for word in words or GROUPS for name in GROUPS.get(word, [word])]
    if unknown := set(names) - set(CASES):
        parser.error(f"no case is called {min(unknown)}; there are {', '.join([*GROUPS, *CASES])}")
    return names


def named_operators(parser: argparse.ArgumentParser, words: list[str]) -> list[str]:
    if unknown := set(words) - set(MAKERS):
        parser.error(f"the sweep does not time {min(unknown)}; it has {', '.join(MAKERS)}")
    if fault := mismatch():
        sys.exit(f"error: {fault}. See benchmarks/peers/sweep/operators.py")
    return [operator for operator in MAKERS if operator in words or not words]


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    is_sweep = arguments.sweep is not None
    if arguments.seconds is None:
        arguments.seconds = 0.02 if is_sweep else 1
    numbers = ("threads", "rounds", "seconds", "draws", "tune_models", "tune_kernels")
    if wrong := [name for name in numbers if getattr(arguments, name) <= 0]:
        parser.error(f"--{wrong[0].replace('_', '-')} must be positive")
    if is_sweep and arguments.sweep < 0:
        parser.error("the seed of --sweep must not be negative")
    if is_sweep and (arguments.precision != "f32" or arguments.reuse):
        parser.error("--sweep takes neither --precision nor --reuse")

    names = (named_operators if is_sweep else named_cases)(parser, arguments.names)
    claim(arguments.out, "ci/bench")
    if is_sweep:
        return 0 if run_sweep(names, arguments) else 1
    export_missing(names)
    return 0 if run_campaign(names, arguments) else 1


if __name__ == "__main__":
    sys.exit(main())
