"""The second reading's vote on one node."""

import functools
import warnings
from dataclasses import dataclass, field

import numpy as np
import onnx

from adapters.arrays import Array, from_wire
from adapters.onnxruntime.accuracy import CAREFUL, LOOSE, Truth, near, rough_terms, usual
from adapters.onnxruntime.readers import Evaluator, Node, Runtime, is_float
from adapters.onnxruntime.settled import BOTH, EVALUATOR, RUNTIME, SETTLED, Case
from adapters.protocol import Json, Tell


@dataclass
class Vote:
    """On one output. Each mask has its shape, or is one flag if the shapes differ."""

    node: Node
    place: int
    ours: Array
    truth: Truth | None
    theirs: Array | None
    settled: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.exact = self.truth.results[self.place] if self.truth else None
        shapes = {each.shape for each in (self.ours, self.exact, self.theirs) if each is not None}
        self.shape = self.ours.shape if len(shapes) == 1 else ()

    def mask(self, flags: Array | bool, reduce: np.ufunc = np.logical_and) -> Array:
        whole = np.asarray(flags if self.shape else reduce.reduce(np.ravel(flags)))
        return np.broadcast_to(whole, self.shape)

    def is_true(self, values: Array | None, share: float) -> Array:
        if values is None or not self.truth or self.exact is None:
            return self.mask(False)
        fits = values.shape == self.exact.shape
        return self.mask(fits and self.truth.admits(self.place, values, share))

    def is_theirs(self) -> Array:
        if self.theirs is None or self.theirs.shape != self.ours.shape:
            return self.mask(False)
        return self.mask(
            near(self.ours, self.theirs, LOOSE, usual(self.theirs) + rough_terms(self.node))
        )

    def readers_agree(self, share: float, terms: float = 0.0) -> Array:
        if self.theirs is None or self.exact is None or self.theirs.shape != self.exact.shape:
            return self.mask(False)
        return self.mask(near(self.theirs, self.exact, share, terms))

    def trusted(self, in_doubt: Array, agreed: Array) -> dict[str, Array]:
        """For each reader, the elements on which no settled kind sets it aside."""
        trusted = {
            EVALUATOR: self.mask(self.exact is not None),
            RUNTIME: self.mask(self.theirs is not None),
        }
        case = Case(self.node, self.place, self.ours, self.exact, self.theirs)
        is_open = self.mask(False)
        for kind in sorted(SETTLED, key=lambda kind: kind.unless_agreed):
            if not kind.concerns(self.node.op):
                continue
            covered = self.mask(kind.where(case), np.logical_or) & in_doubt
            if kind.unless_agreed:
                covered = covered & ~(agreed & trusted[EVALUATOR])
            if covered.any():
                self.settled.add(kind.name)
                trusted |= {reader: trusted[reader] & ~covered for reader in kind.set_aside}
                is_open = is_open | (covered & (kind.set_aside == BOTH))
        # Two readers that agree have not each gone wrong in a way of its own.
        return trusted | {RUNTIME: trusted[RUNTIME] | (agreed & ~is_open)}

    def fault(self) -> Json | None:
        accurate = self.is_true(self.ours, CAREFUL)
        agreed = self.readers_agree(CAREFUL)
        if accurate.all() and (agreed.all() or self.theirs is None):
            return None
        # A runtime may approximate a function to within a share of its usual values.
        floor = 0 if self.exact is None else min(usual(self.exact), 1) + LOOSE
        compatible = self.readers_agree(LOOSE, floor)
        if not compatible.all():
            compatible = compatible | self.is_true(self.theirs, LOOSE)
        as_theirs = self.is_theirs()
        has_both = self.exact is not None and self.theirs is not None
        in_doubt = ~(accurate & compatible if has_both else accurate | as_theirs)

        if not in_doubt.any():
            return None

        # On operands that it got as f32, the runtime may agree by chance.
        trusted = self.trusted(in_doubt, agreed & self.node.fits_f32())
        disputed = trusted[EVALUATOR] & trusted[RUNTIME] & ~compatible
        if disputed.any():
            return self.report("readers", disputed, "The readers differ in no way that is settled")
        wrong = np.where(trusted[EVALUATOR], ~accurate, trusted[RUNTIME] & ~as_theirs)
        if not wrong.any():
            return None
        far = wrong & ~(trusted[EVALUATOR] & self.is_true(self.ours, LOOSE))
        if far.any():
            return self.report("import", far)
        return self.report("import", wrong, "A careful f32 computation is far nearer") | {
            "inaccurate": True
        }

    def report(self, blame: str, flags: Array, remark: str = "") -> Json:
        at = tuple(int(i) for i in np.argwhere(flags)[0])
        differ_in_shape = self.shape != self.ours.shape or (not at and self.ours.ndim > 0)

        def shown(values: Array | None) -> str:
            if values is None:
                return "nothing"
            if differ_in_shape or values.ndim != len(at):
                return f"{values.dtype.name}{[*values.shape]}"
            return str(float(values[at]) if values.itemsize == 2 else values[at])

        name = [name for name in self.node.proto.output if name][self.place]
        message = (
            f"{name!r}{[*at] or ''} is {shown(self.ours)}, but ONNX's evaluator gives "
            f"{shown(self.exact)} and ONNX Runtime {shown(self.theirs)}"
        )
        return fault_of(blame, f"{message}. {remark}" if remark else message)


def fault_of(blame: str, message: str) -> Json:
    return {"blame": blame, "inaccurate": False, "message": message}


def leaves_a_range(node: Node) -> bool:
    """In the specification's words. The readers wrap or ignore some indices that it forbids."""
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
        self.readers = max(self.readers, (truth is not None) + (theirs is not None))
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
