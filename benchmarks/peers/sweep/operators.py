"""The table of the sweep: how each operator is drawn, and how closely its outputs must agree."""

import re

import numpy as np
from bench_case import ROOT
from model_folder import TOLERANCE, Arrays

from sweep import (
    elementwise,
    fused,
    indexing,
    movement,
    products,
    quantized,
    reductions,
    sources,
    windows,
)
from sweep.draw import Maker

FAMILIES = elementwise, fused, indexing, movement, products, quantized, reductions, sources, windows
MAKERS: dict[str, Maker] = dict(sorted(row for family in FAMILIES for row in family.MAKERS.items()))
NOT_TIMED = {
    **dict.fromkeys(("If", "Loop", "Scan"), "its time is that of the nodes in its subgraphs"),
    "SequenceAt": "it takes a sequence, which no model of one node has",
}
# That of f64 keeps out a peer that computes it in f32, as OpenVINO does.
FLOAT_TOLERANCES = {"float16": 2e-3, "float32": TOLERANCE, "float64": 1e-10}


def imported_operators() -> set[str]:
    """The rows of the importer's own tables."""
    files = (ROOT / "compiler/onnx/operators").rglob("*.cpp")
    text = "".join(file.read_text() for file in files)
    tables = re.findall(r"to_array<OnnxOperator>\(\{(.*?)\}\);", text, re.DOTALL)
    return set(re.findall(r'\{"([\w.]+)"', "".join(tables)))


def mismatch() -> str | None:
    """Both ways, so that it also shows if the importer's tables can no longer be read."""
    imported, listed = imported_operators(), {*MAKERS, *NOT_TIMED}
    if missing := imported - listed:
        return f"the sweep has no entry for {', '.join(sorted(missing))}"
    if stale := listed - imported:
        return f"the sweep has entries for what is not imported: {', '.join(sorted(stale))}"
    return None


def tolerance(operator: str, expected: Arrays) -> float:
    """As a part of the largest expected value."""
    first = next(iter(expected.values()))
    if operator in sources.RANDOM:
        # Each runtime has its own generator, so only the shape and the magnitude are compared.
        return 4
    if operator in quantized.ROUNDING:
        is_coded = first.dtype.kind != "f"
        return 1.5 / max(1, float(np.abs(first.astype(int)).max())) if is_coded else 0.05
    if first.dtype.kind != "f":
        return 0
    return FLOAT_TOLERANCES[first.dtype.name]
