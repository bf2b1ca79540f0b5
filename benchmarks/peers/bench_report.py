"""The results of ci/bench, as Markdown tables and as a plot."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from bench_cases import HEADLINE, KERNELS
from bench_contenders import KEYS, ONNX_RUNTIME, TUNED, TVM, UNTUNED
from matplotlib.figure import Figure

RATIOS = [(UNTUNED, ONNX_RUNTIME), (TUNED, ONNX_RUNTIME), (TUNED, TVM)]
MEANS = {"the four networks": HEADLINE, "the kernels and resnet18": (*KERNELS, "resnet18")}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def times_of(case: Any, label: str) -> list[float]:
    return list(case["contenders"].get(label, {}).get("ms", []))


def speed(case: Any, ours: str, theirs: str) -> float | None:
    """The median over the rounds, each of which has both."""
    rounds = [b / a for a, b in zip(times_of(case, ours), times_of(case, theirs), strict=False)]
    return median(rounds) if rounds else None


def time_cell(case: Any, label: str) -> str:
    if times := times_of(case, label):
        return f"{median(times):.4g} ±{(max(times) - min(times)) / 2 / median(times):.0%}"
    return "cannot run" if label in case["contenders"] else "not run"


def share_cell(case: Any, label: str) -> str:
    """Of whichever limit it comes closer to. What fits a cache can pass that of the memory."""
    if not times_of(case, label):
        return ""
    seconds = median(times_of(case, label)) / 1e3
    gflops, gb_per_s = (
        median(peak[key] for peak in case["peaks"]) for key in ("gflops", "gb_per_s")
    )
    shares = {
        "FMA": case["contenders"][label]["flop"] / seconds / 1e9 / gflops,
        "memory": case["bytes"] / seconds / 1e9 / gb_per_s,
    }
    limit = max(shares, key=shares.__getitem__)
    return f"{shares[limit]:.0%} {limit}"


def cost_cell(result: Any) -> str:
    if "peak_mb" not in result:
        return ""
    tuning = (
        f", {result['trials']} trials in {result['tuning_s']:.0f} s" if "trials" in result else ""
    )
    note = f", {result['note']}" if "note" in result else ""
    return f"{result['compile_s']:.1f} s, {result['peak_mb']:.0f} MB{tuning}{note}"


def mean_cell(cases: Sequence[Any], ours: str, theirs: str) -> str:
    ratios = [ratio for case in cases if (ratio := speed(case, ours, theirs))]
    return f"{geometric_mean(ratios):.2f} of {len(ratios)}" if ratios else ""


def tables(results: dict[str, Any]) -> str:
    labels = list(KEYS.values())
    peaks = [peak for case in results.values() for peak in case["peaks"]]
    text = (
        f"The machine's median peaks are {median(peak['gflops'] for peak in peaks):.0f} GFLOP/s "
        f"and {median(peak['gb_per_s'] for peak in peaks):.1f} GB/s.\n\n"
    )
    text += table(
        ["Median ms, and half the range", *labels],
        ([name, *(time_cell(case, label) for label in labels)] for name, case in results.items()),
    )
    rows = [
        [
            name,
            *(f"{ratio:.2f}" if (ratio := speed(case, *pair)) else "" for pair in RATIOS),
            *(share_cell(case, label) for label in (UNTUNED, TUNED)),
        ]
        for name, case in results.items()
    ]
    for title, names in MEANS.items():
        cases = [results[name] for name in names if name in results]
        rows.append([f"Geometric mean, {title}", *(mean_cell(cases, *p) for p in RATIOS), "", ""])
    ratios = [f"{ours} over {theirs}" for ours, theirs in RATIOS]
    text += table(["Speed", *ratios, "Share of peak, untuned", "Tuned"], rows)
    text += table(
        ["Compile time, and peak memory of a run", *labels],
        (
            [name, *(cost_cell(case["contenders"].get(label, {})) for label in labels)]
            for name, case in results.items()
        ),
    )
    return text + "".join(
        f"- {label} cannot run {name}: {result['cannot_run']}\n"
        for name, case in results.items()
        for label, result in case["contenders"].items()
        if "cannot_run" in result
    )


def plot(results: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(8, 1.2 + 0.3 * len(results)), layout="constrained")
    axes = figure.subplots()
    for label, marker in ((UNTUNED, "o"), (TUNED, "D"), (TVM, "x")):
        speeds = [speed(case, label, ONNX_RUNTIME) or float("nan") for case in results.values()]
        axes.plot(speeds, list(results), marker, label=label)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel(f"Speed, with {ONNX_RUNTIME} at 1")
    axes.invert_yaxis()
    axes.grid(axis="y", linewidth=0.3)
    figure.legend(loc="outside upper center", ncols=3)
    figure.savefig(path, metadata={"Date": None})
