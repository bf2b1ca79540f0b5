"""Settled differences in attention."""

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import largest
from adapters.onnxruntime.readers import Node
from adapters.onnxruntime.settled.kind import BOTH, EVALUATOR, RUNTIME, Case, settled

CONTRIBUTED = "com.microsoft.Attention GroupQueryAttention MultiHeadAttention QAttention"


@settled(*BOTH, of="Attention")
def stages_as_first_released(case: Case) -> bool:
    """In ONNX 1.21's tests stage 1 is the mask and stage 2 the cap. Both readers now swap them."""
    node = case.node
    stage = node.attribute("qk_matmul_output_mode", 0)
    caps = node.attribute("softcap", 0) > 0
    return node.opset < 25 and (stage == 2 if caps else stage == 1 and case.place == 3)


@settled(RUNTIME, of="Attention")
def a_hidden_score(case: Case) -> Array | bool:
    """It is minus infinity. The runtime has the lowest finite number."""
    return case.place == 3 and case.ours == -np.inf


@settled(RUNTIME, of="Attention")
def a_lone_causal_query_with_later_keys(case: Case) -> bool:
    """It stands just after the past. The runtime lets it see every key."""
    node = case.node
    is_lone = node.operand(0).shape[-2] == 1 < node.operand(1).shape[-2]
    return bool(node.attribute("is_causal") and is_lone and node.operand(4).size)


@settled(EVALUATOR, of="Attention")
def a_causal_mask_of_one_row(case: Case) -> bool:
    """The evaluator takes the triangle of the mask before it repeats the row for each query."""
    mask = case.node.operand(3)
    is_repeated = mask.ndim > 1 and mask.shape[-2] == 1 < case.node.operand(0).shape[-2]
    return bool(case.node.attribute("is_causal") and is_repeated)


@settled(EVALUATOR, of="Attention")
def the_scores_before_the_cap(case: Case) -> bool:
    """Stage 0 is the plain product. The evaluator gives it capped."""
    return case.place == 3 and case.node.attribute("qk_matmul_output_mode", 0) == 0


def largest_score(node: Node) -> float:
    """A bound on one term of it."""

    def most(*places: int) -> float:
        sizes = [largest(node.operand(place)) for place in places]
        return np.inf if np.isnan(sizes).any() else max(sizes)

    match node.op:
        case "Attention":
            return most(0) * most(1, 4) + most(3)
        case "MultiHeadAttention":
            return most(0, 3) * most(1, 3, 6) + most(5)
        case "GroupQueryAttention":
            return most(0) * most(0, 1, 3) * max(most(7, 8), 1) ** 2
        case "QAttention":
            projected = max(255**2 * most(3) * most(4), most(2))
            return projected * max(projected, most(8))
    projected = max(most(0) * most(1), most(2))
    return projected * max(projected, most(4)) + most(5)


@settled(*BOTH, of="Attention " + CONTRIBUTED)
def scores_that_f32_cannot_tell_apart(case: Case) -> bool:
    """A rounding of a score is a factor of its weight, in PyTorch too."""
    return case.place in (0, 3) and not largest_score(case.node) < 2.0**20


@settled(RUNTIME, of="Attention " + CONTRIBUTED)
def scores_that_round_beyond_the_tolerance(case: Case) -> bool:
    """Likewise, and only the evaluator shows by how much a result may then move."""
    return case.place in (0, 3) and largest_score(case.node) > 2.0**12
