"""Settled differences in rankings, filters, scatters and recurrent layers."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.settled.kind import BOTH, EVALUATOR, RUNTIME, Case, settled


@settled(RUNTIME, of="TopK")
def a_ranking_in_any_order(case: Case) -> bool:
    """Without `sorted` the order is undefined. Tilesmith and the evaluator sort anyway."""
    return not case.node.attribute("sorted", 1)


@settled(RUNTIME, of="TopK")
def ranking_nan(case: Case) -> bool:
    """It is the largest number in PyTorch and the evaluator. The runtime's order is then none."""
    return bool(np.isnan(case.node.operand(0)).any())


@settled(*BOTH, of="NonZero")
def the_indices_of_a_scalar(case: Case) -> bool:
    """The specification gives them no row. Both give one, as NumPy once did."""
    return case.node.operand(0).ndim == 0
