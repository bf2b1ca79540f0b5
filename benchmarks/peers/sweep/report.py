"""The results of a sweep, with the worst first."""

from statistics import median
from typing import Any

import numpy as np
import onnx
from bench_contenders import CONTENDERS, PEERS, Results, fastest_peer, speed, times_of
from bench_node import Node, Operand, Weight
from bench_tables import failures, peer_cell, speed_cell, table

from sweep.operators import NOT_TIMED

OURS = "untuned"
# A shorter time is largely that of the call from Python.
LEAST_MICROSECONDS = 50
LEAST_SPEED = 0.8


def operand_text(operand: Operand) -> str:
    if operand is None:
        return "none"
    if not isinstance(operand, Weight):
        kind = operand.dtype.kind
        name = "bool" if kind == "b" else f"{kind}{8 * operand.itemsize}"
        return f"{name}{list(operand.shape)}"
    if operand.values.size <= 8:
        return np.array2string(operand.values.ravel(), precision=3, separator=", ")
    return f"const {operand_text(operand.values)}"


def description(node: Node) -> str:
    attributes = {
        name: operand_text(Weight(onnx.numpy_helper.to_array(value)))
        if isinstance(value, onnx.TensorProto)
        else value
        for name, value in node.attributes.items()
    }
    operands = map(operand_text, node.operands.values())
    return ", ".join([*operands, *(f"{name}={value}" for name, value in attributes.items())])


def microseconds(results: Results, key: str) -> float:
    return 1000 * median(times_of(results, key) or [0])


def counts(results: Results) -> bool:
    """Whether it has a speed, and takes Tilesmith long enough for that to mean something."""
    return bool(fastest_peer(results)) and microseconds(results, OURS) > LEAST_MICROSECONDS


def case_table(title: str, cases: dict[str, Any]) -> str:
    keys = (OURS, *PEERS)

    def time_cell(results: Results, key: str) -> str:
        if key not in results:
            return ""
        return f"{microseconds(results, key):.1f}" if times_of(results, key) else "cannot run"

    def row(name: str) -> list[str]:
        results = cases[name]["contenders"]
        times = (time_cell(results, key) for key in keys)
        return [name, speed_cell(results, OURS), peer_cell(results), *times, cases[name]["node"]]

    worst_first = sorted(cases, key=lambda name: speed(cases[name]["contenders"], OURS) or np.inf)
    labels = (f"{CONTENDERS[key].label}, µs" for key in keys)
    return table([title, "Speed", "Fastest peer", *labels, "Node"], map(row, worst_first))


def long_cases(cases: dict[str, Any]) -> dict[str, Any]:
    return {name: case for name, case in cases.items() if counts(case["contenders"])}


def slow_cases(cases: dict[str, Any]) -> dict[str, Any]:
    return {
        name: case
        for name, case in long_cases(cases).items()
        if (speed(case["contenders"], OURS) or 0) < LEAST_SPEED
    }


def summary(cases: dict[str, Any]) -> str:
    results = {name: case["contenders"] for name, case in cases.items()}
    return (
        f"{len(slow_cases(cases))} of the {len(long_cases(cases))} cases that take over "
        f"{LEAST_MICROSECONDS} µs are under {LEAST_SPEED} of the fastest peer's speed. "
        f"There are {len(cases)} in all.\n\n{failures(results, [OURS])}"
    )


def full_report(cases: dict[str, Any]) -> str:
    long = long_cases(cases)
    parts = [
        summary(cases) + "\n",
        case_table(f"Over {LEAST_MICROSECONDS} µs", long),
        case_table("The others", {name: case for name, case in cases.items() if name not in long}),
        failures({name: case["contenders"] for name, case in cases.items()}, PEERS),
        *(f"- {operator} is not timed: {why}\n" for operator, why in NOT_TIMED.items()),
    ]
    return "".join(parts)
