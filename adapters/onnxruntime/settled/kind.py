"""How a kind of difference is listed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.readers import Node

EVALUATOR, RUNTIME = "evaluator", "runtime"
BOTH = (EVALUATOR, RUNTIME)


@dataclass
class Case:
    node: Node
    place: int
    ours: Array
    exact: Array | None
    theirs: Array | None


Where = Callable[[Case], Array | bool]


@dataclass
class Kind:
    name: str
    operators: list[str]
    set_aside: tuple[str, ...]
    where: Where
    unless_agreed: bool

    def concerns(self, op: str) -> bool:
        return not self.operators or op in self.operators


SETTLED: list[Kind] = []


def settled(*set_aside: str, of: str = "", unless_agreed: bool = False) -> Callable[[Where], None]:
    """Lists a function that says which elements are of its kind. `of` names the operators.

    With `unless_agreed`, it leaves out the elements on which the readers agree.
    """

    def add(where: Where) -> None:
        name = where.__name__.replace("_", " ")
        SETTLED.append(Kind(name, of.split(), set_aside, where, unless_agreed))

    return add


def is_finite(*operands: Array) -> bool:
    return all(np.isfinite(operand).all() for operand in operands)


def bits_of_a_product(case: Case) -> float:
    """The most that the factors of one result can move its exponent."""
    x = case.node.operand(0).astype(np.float64)
    bits = np.sort(np.abs(np.log2(np.abs(x[np.isfinite(x) & (x != 0)]))))[::-1]
    return float(bits[: x.size // max(case.ours.size, 1)].sum())
