"""Answers the request `judge`: puts each node to the readers, on each set of operands."""

import functools
import warnings

import numpy as np
import onnx

from adapters.arrays import Array, from_wire
from adapters.onnxruntime.accuracy import Truth
from adapters.onnxruntime.readers import Evaluator, Node, Runtime, is_float
from adapters.onnxruntime.settled.kind import EVALUATOR, RUNTIME
from adapters.onnxruntime.vote import Vote, fault_of
from adapters.protocol import Json, Tell


def leaves_a_range(node: Node) -> bool:
    """In the specification's words. The readers wrap or ignore some indices that it forbids."""
    if node.op == "RotaryEmbedding":
        positions, count = node.operand(3), len(node.operand(1))
        return bool(((positions < -count) | (positions >= count)).any())
    if not node.op.startswith("Gather"):
        return False
    shape, indices = node.operand(0).shape, node.operand(1)
    if node.op == "GatherND":
        extents = np.array(shape[node.attribute("batch_dims", 0) :][: indices.shape[-1]])
    else:
        extents = np.array(shape[node.attribute("axis", 0)])
    return bool(((indices < -extents) | (indices >= extents)).any())


class Panel:
    def __init__(self, question: Json, tell: Tell) -> None:
        self.model = onnx.load_from_string(bytes.fromhex(question["hex"]))
        self.evaluator, self.runtime = Evaluator(self.model), Runtime(self.model)
        self.without, self.tell = question["without"], tell
        self.readers = 0
        self.settled: set[str] = set()

    def truth_of(self, node: Node) -> Truth | None:
        self.tell(reader=EVALUATOR)
        try:
            return None if EVALUATOR in self.without else Truth(node, self.evaluator)
        except Exception:  # It does not know the attribute or the type.
            return None

    def runtime_results(self, node: Node) -> list[Array] | None:
        self.tell(reader=RUNTIME)
        try:
            return None if RUNTIME in self.without else self.runtime.run(node)
        except Exception:  # Likewise.
            return None

    def fault_in(self, data: Json) -> Json | None:
        node = Node(self.model, {name: from_wire(a) for name, a in data["inputs"].items()})
        if leaves_a_range(node) != data["stopped"]:
            end = "no index is out of range" if data["stopped"] else "an index is out of range"
            return fault_of("import", f"the run {'ends' if data['stopped'] else 'goes on'}: {end}")
        if data["stopped"]:
            self.readers = max(self.readers, 1)
            return None
        theirs = self.runtime_results(node)
        truth = self.truth_of(node)
        readers = (truth is not None) + (theirs is not None)
        for place, port in enumerate(self.model.graph.output):
            ours = from_wire(data["outputs"][port.name])
            other = theirs[place] if theirs else None
            was_narrowed = self.runtime.narrowed and is_float(ours)
            if other is not None and other.dtype != ours.dtype and not was_narrowed:
                return fault_of("import", f"{port.name!r} is {ours.dtype}, and not {other.dtype}")
            vote = Vote(node, place, ours, truth, other)
            fault = vote.fault()
            self.settled |= vote.settled
            if fault:
                return fault
            readers = 0 if vote.is_blind else readers
        self.readers = max(self.readers, readers)
        return None


def answer_for(question: Json, tell: Tell) -> Json:
    panel = Panel(question, tell)
    answer: Json = {}
    for data in question["sets"]:
        if fault := panel.fault_in(data):
            answer["fault"] = fault | {"message": f"{data['name']}, {fault['message']}"}
            break
    return answer | {"readers": panel.readers, "settled": sorted(panel.settled)}


def judge(request: Json, tell: Tell) -> Json:
    """Should the fork die, the reply names the node and the reader that it was with."""
    warnings.simplefilter("ignore")
    questions = enumerate(request["nodes"])
    return {"answers": [answer_for(q, functools.partial(tell, node=k)) for k, q in questions]}
