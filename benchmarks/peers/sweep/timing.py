"""Draws each case and times it. A contender's process serves all cases, to save its start."""

import argparse
import json
import shutil
import sys
import zlib
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from typing import Any

from bench_case import Case
from bench_contenders import CONTENDERS, PEERS, Entrant, ours_failed, speed, take_turns
from bench_job import Job
from bench_node import Node
from bench_worker import Worker
from own_folder import write_whole

from sweep import quantized, report
from sweep.draw import Draw
from sweep.operators import MAKERS, tolerance
from sweep.report import LEAST_SPEED, OURS

SIZES = ("small", "large")
TIMEOUT_SECONDS = 60
# A conversion costs more than all else in a case, so ncnn gets those that it is known for.
FOR_NCNN = {"AveragePool", "Conv", "ConvTranspose", "Gemm", "MatMul", "MaxPool"}
# Noise could put a case on the wrong side of the mark if one round has it within this factor.
DOUBT = 1.6


def drawn_node(seed: int, operator: str, size: str, number: int) -> Node:
    """The same whichever others are drawn."""
    entropy = [seed, zlib.crc32(f"{operator} {size}".encode()), number]
    return MAKERS[operator](operator, Draw(entropy, is_large=size == "large"))


def stored_case(node: Node, folder: Path) -> Case:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    model = folder / "model.onnx"
    expected = node.save(model)
    is_quantized = node.operator in quantized.ROUNDING
    case = Case(folder, model, model, tolerance(node.operator, expected), is_quantized)
    case.write(node.inputs, expected)
    return case


def measure(
    node: Node, folder: Path, workers: dict[str, Worker], arguments: argparse.Namespace
) -> Any:
    case = stored_case(node, folder)
    entrants = {
        key: Entrant(worker, Job(case, folder / key, arguments.threads, compares_forms=False))
        for key, worker in workers.items()
        if key != "ncnn" or node.operator in FOR_NCNN
    }
    for entrant in entrants.values():
        entrant.build()
        entrant.load()
    results = take_turns(entrants, 1, arguments.seconds)
    if report.counts(results) and 1 / DOUBT < (speed(results, OURS) or 0) / LEAST_SPEED < DOUBT:
        results = take_turns(entrants, arguments.rounds - 1, arguments.seconds)
    return {"node": report.description(node), "contenders": results}


def run_sweep(operators: list[str], arguments: argparse.Namespace) -> bool:
    """Whether Tilesmith ran each case, and rightly."""
    folder = arguments.out / f"sweep-{arguments.sweep}"
    folder.mkdir(exist_ok=True)
    cases = {}
    with ExitStack() as stack:
        workers = {}
        for key in (OURS, *(key for key in PEERS if key in arguments.contenders)):
            worker = Worker(CONTENDERS[key].runtime, folder / f"{key}.log", TIMEOUT_SECONDS)
            workers[key] = stack.enter_context(closing(worker))
        for operator, size, number in product(operators, SIZES, range(arguments.draws)):
            name = f"{operator}-{size}-{number}"
            print(name, file=sys.stderr)
            node = drawn_node(arguments.sweep, operator, size, number)
            cases[name] = measure(node, folder / name, workers, arguments)

    # A sweep of some operators must not replace the results of all.
    is_whole = len(operators) == len(MAKERS)
    stored = folder / ("results.json" if is_whole else "results-named.json")
    write_whole(stored, json.dumps(cases, indent=1))
    write_whole(stored.with_suffix(".md"), report.full_report(cases))
    shown = report.slow_cases(cases) if is_whole else cases
    print(report.case_table("Case", shown) + report.summary(cases), end="")
    print(f"All results are in {stored.with_suffix('.md')}")
    return not any(ours_failed(case["contenders"]) for case in cases.values())
