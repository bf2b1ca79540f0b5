"""Answers the request `judge`: puts each node to the readers, on each set of operands."""

import functools
import warnings

import numpy as np
import onnx

from adapters.arrays import Array, from_wire
from adapters.onnxruntime.accuracy import Truth
from adapters.onnxruntime.readers import Evaluator, Node, Runtime, embeddings_of, is_float
from adapters.onnxruntime.settled.kind import EVALUATOR, RUNTIME
from adapters.onnxruntime.vote import Vote, fault_of
from adapters.protocol import Json, Tell


def indices_and_extents(node: Node) -> list[tuple[Array, Array | int]]:
    """Each operand that picks elements, with the extent of what it picks from."""
    first, second, third = (node.operand(place) for place in range(3))
    match node.op:
        case "Gather" | "GatherElements" | "Scatter" | "ScatterElements":
            return [(second, first.shape[node.attribute("axis", 0)])]
        case "GatherND" | "ScatterND":
            inner = first.shape[node.attribute("batch_dims", 0) :]
            return [(second, np.array(inner[: second.shape[-1]]))]
        case "Compress":
            axis = node.attribute("axis")
            return [(np.flatnonzero(second), first.size if axis is None else first.shape[axis])]
        case "RNN" | "GRU" | "LSTM" | "DynamicQuantizeLSTM":
            return [(node.operand(4), first.shape[node.attribute("layout", 0)] + 1)]
        case "ReverseSequence":
            return [(second, first.shape[node.attribute("time_axis", 0)] + 1)]
        case "RoiAlign":
            return [(third, len(first))]
        case "RotaryEmbedding":
            return [(node.operand(3), len(second))]
        case "com.microsoft.RotaryEmbedding":
            steps = np.arange(first.shape[-2]) if second.ndim < 2 else 0
            return [(second + steps, len(third))]
        case "GroupQueryAttention":
            lasts, total, length = node.operand(5), node.operand(6).item(), first.shape[1]
            ends = np.clip(lasts, length - 1, total - 1)
            rotations = [(ends, len(node.operand(7)))] if node.attribute("do_rotary") else []
            return [(lasts, total), *rotations]
        case "TensorScatter" if node.attribute("mode") != "circular":
            axis = node.attribute("axis", -2)
            return [(third + step, first.shape[axis]) for step in (0, second.shape[axis] - 1)]
        case "EmbedLayerNormalization":
            return [(ids, len(table)) for ids, table in embeddings_of(node)]
    return []


def leaves_a_range(node: Node) -> bool:
    """In the specification's words. The readers wrap or ignore some indices that it forbids."""
    pairs = indices_and_extents(node)
    return any(((indices < -extents) | (indices >= extents)).any() for indices, extents in pairs)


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
