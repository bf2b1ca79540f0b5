"""The vote on one output of a node: Tilesmith's values beside those of the two readers."""

from dataclasses import dataclass, field

import numpy as np

from adapters.arrays import Array
from adapters.onnxruntime.accuracy import CAREFUL, LOOSE, Truth, near, rough_terms, usual
from adapters.onnxruntime.readers import Node
from adapters.onnxruntime.settled.kind import BOTH, EVALUATOR, RUNTIME, SETTLED, Case
from adapters.protocol import Json


@dataclass
class Vote:
    """On one output. Each mask has its shape, or is one flag if the shapes differ."""

    node: Node
    place: int
    ours: Array
    truth: Truth | None
    theirs: Array | None
    settled: set[str] = field(default_factory=set)
    # Whether some element has a right value, and no reader is left to give it.
    is_blind: bool = False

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
        trusted[RUNTIME] = trusted[RUNTIME] | (agreed & ~is_open)
        self.is_blind = not (is_open | trusted[EVALUATOR] | trusted[RUNTIME]).all()
        return trusted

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
        near_miss = self.report("import", wrong, "A careful f32 computation is far nearer")
        return near_miss | {"inaccurate": True}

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
