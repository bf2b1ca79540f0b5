"""The results of ci/bench, as Markdown tables and as a plot."""

from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from bench_cases import GROUPS
from bench_contenders import CONTENDERS, OURS, speed, times_of
from bench_tables import failures, peer_cell, speed_cell, table
from matplotlib.figure import Figure

# The speed over the fastest peer's below which the report says where a model's time goes.
AIM = 1.4
COSTLIEST_TASKS = 8

# By name. Each has its least `bytes`, the machine's `peak`, and the results of the `contenders`.
Cases = dict[str, Any]


def keys_in(cases: Cases) -> list[str]:
    return [key for key in CONTENDERS if any(key in case["contenders"] for case in cases.values())]


def time_cell(result: Any) -> str:
    times = result["ms"]
    return f"{median(times):.4g} ±{(max(times) - min(times)) / 2 / median(times):.0%}"


def cost_cell(result: Any) -> str:
    parts = [f"{result['load_s']:.2f} s", f"{result['peak_mb']:.0f} MB"]
    if "build_s" in result:
        parts.append(f"compiled in {result['build_s']:.1f} s")
    if "trials" in result:
        parts.append(f"{result['trials']} trials in {result['tuning_s']:.0f} s")
    if "note" in result:
        parts.append(result["note"])
    return ", ".join(parts)


# Each has a row for each case, and a column for each contender.
MEASURES: dict[str, Callable[[Any], str]] = {
    "Median ms, and half the range": time_cell,
    "First call, ms": lambda result: f"{result['first_ms']:.4g}",
    "Error, as a part of the largest output": lambda result: f"{result['error']:.1e}",
    "Time to load, and peak memory": cost_cell,
}


def measure_table(cases: Cases, title: str) -> str:
    def cell(result: Any) -> str:
        if result is None:
            return "not run"
        return "cannot run" if "cannot_run" in result else MEASURES[title](result)

    keys = keys_in(cases)
    return table(
        [title, *(CONTENDERS[key].label for key in keys)],
        ([name, *(cell(c["contenders"].get(key)) for key in keys)] for name, c in cases.items()),
    )


def share_cell(case: Any, key: str) -> str:
    """Its limit over its time. What fits a cache can pass the limit of the memory."""
    if not (times := times_of(case["contenders"], key)):
        return ""
    limits_ms = {
        "FMA": case["contenders"][key]["flop"] / case["peak"]["gflops"] / 1e6,
        "memory": case["bytes"] / case["peak"]["gb_per_s"] / 1e6,
    }
    limit = max(limits_ms, key=limits_ms.__getitem__)
    return f"{limits_ms[limit] / median(times):.0%} {limit}"


def speed_table(cases: Cases) -> str:
    keys = [key for key in keys_in(cases) if key in OURS]
    header = ["Speed over the fastest peer's", "That peer"]
    for key in keys:
        header += [CONTENDERS[key].label, "Share of its limit"]
    rows = []
    for name, case in cases.items():
        rows.append([name, peer_cell(case["contenders"])])
        for key in keys:
            rows[-1] += [speed_cell(case["contenders"], key), share_cell(case, key)]
    return table(header, rows)


def summary_table(cases: Cases) -> str:
    rows = []
    for group, names in GROUPS.items():
        for key in OURS:
            speeds = {
                name: ratio
                for name in names
                if name in cases and (ratio := speed(cases[name]["contenders"], key))
            }
            if speeds:
                least = min(speeds, key=speeds.__getitem__)
                mean = f"{geometric_mean(speeds.values()):.2f}"
                title, count = f"{CONTENDERS[key].label}, {group}", f"{len(speeds)} of {len(names)}"
                rows.append([title, count, mean, f"{speeds[least]:.2f}, {least}"])
    return table(["Speed over the fastest peer's", "Cases", "Geometric mean", "Least"], rows)


def task_table(title: str, tasks: list[Any]) -> str:
    costliest = sorted(tasks, key=lambda task: -task["total_ms"])[:COSTLIEST_TASKS]
    formats = {"name": "", "calls": "", "total_ms": ".3f", "gflops": ".0f", "share": ".0%"}
    return table(
        [f"{title}: the costliest of {len(tasks)} tasks", "Calls", "ms", "GFLOP/s", "Share"],
        ([format(task[key] or 0, spec) for key, spec in formats.items()] for task in costliest),
    )


def interface_table(cases: Cases) -> str:
    interfaces = ("exported library", "run", "C++ library")

    def cells(result: Any) -> list[str]:
        exported = {"first_ms": result["first_ms"], "median_ms": median(result["ms"])}
        times = {interfaces[0]: exported, **result["interfaces"]}
        return [
            "{first_ms:.4g}, {median_ms:.4g}".format(**times[name]) if name in times else ""
            for name in interfaces
        ]

    ours = {name: case["contenders"].get("untuned", {}) for name, case in cases.items()}
    rows = [[name, *cells(result)] for name, result in ours.items() if "interfaces" in result]
    return table(["First call and warm one, ms", *interfaces], rows) if rows else ""


def tables(cases: Cases) -> str:
    peaks = [case["peak"] for case in cases.values()]
    results = {name: case["contenders"] for name, case in cases.items()}
    parts = [
        f"The machine's median peaks are {median(peak['gflops'] for peak in peaks):.0f} GFLOP/s "
        f"and {median(peak['gb_per_s'] for peak in peaks):.1f} GB/s.\n\n",
        summary_table(cases),
        speed_table(cases),
        *(measure_table(cases, title) for title in MEASURES),
        interface_table(cases),
        *(
            task_table(f"{name}, {key}", result["tasks"])
            for name in results
            for key, result in results[name].items()
            if "tasks" in result
        ),
        failures(results, CONTENDERS),
    ]
    return "".join(parts)


def plot(cases: Cases, path: Path) -> None:
    figure = Figure(figsize=(8, 1.2 + 0.3 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for key, marker in zip(OURS, "oD", strict=True):
        speeds = [speed(case["contenders"], key) or float("nan") for case in cases.values()]
        axes.plot(speeds, list(cases), marker, label=CONTENDERS[key].label)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Speed, with the fastest peer at 1")
    axes.invert_yaxis()
    axes.grid(axis="y", linewidth=0.3)
    figure.legend(loc="outside upper center", ncols=len(OURS))
    figure.savefig(path, metadata={"Date": None})
