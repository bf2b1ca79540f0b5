"""`Loop` and `Scan` for ONNX's evaluator, from the text of the operators. It still runs the bodies.

Its own Loop takes no trip without `cond`, and joins rows along their first axis. Its own Scan knows
neither directions, nor axes, nor opset 8. With no trips, no row shows a shape, and these raise.
"""

from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun

from adapters.arrays import Array


class Repeated(OpRun):  # type: ignore[misc]
    op_domain = ""

    def need_context(self) -> bool:
        return True

    def trip(self, operands: list[Array], given: dict[str, Any]) -> list[Array]:
        inputs = given["context"] | dict(zip(self.body.input_names, operands, strict=True))
        return [np.asarray(result) for result in self._run_body(inputs)]

    def stacks(self, rows: list[list[Array]], carried: int) -> list[Array]:
        count = len(self.body.output_names) - carried
        return [np.stack([row[place] for row in rows]) for place in range(count)]


class Loop(Repeated):
    def _run(self, limit: Array | None, cond: Array | None, *initial: Array, **given: Any) -> Any:
        state = [np.array(True) if cond is None else cond, *initial]
        rows: list[list[Array]] = []
        while state[0] and (limit is None or len(rows) < limit):
            results = self.trip([np.array(len(rows), np.int64), *state], given)
            rows.append(results[len(state) :])
            state = results[: len(state)]
        return (*state[1:], *self.stacks(rows, len(state)))


def turned(array: Array, direction: int) -> Array:
    return array[::-1] if direction else array


class Scan(Repeated):
    def scan(self, state: list[Array], walked: list[Array], given: dict[str, Any]) -> list[Array]:
        rows = []
        for steps in zip(*walked, strict=True):
            results = self.trip([*state, *map(np.asarray, steps)], given)
            rows.append(results[len(state) :])
            state = results[: len(state)]
        return [*state, *self.stacks(rows, len(state))]

    def numbers(self, name: str, count: int) -> list[int]:
        listed = [list(own.ints) for own in self.onnx_node.attribute if own.name == name]
        return listed[0] if listed else [0] * count

    def scan_batches(self, lengths: Any, operands: list[Array], given: dict[str, Any]) -> Any:
        carried = len(operands) - self.num_scan_inputs
        batch, longest = operands[-1].shape[:2]
        ways = self.numbers("directions", self.num_scan_inputs)
        entries = []
        for entry, length in enumerate([longest] * batch if lengths is None else lengths):
            own = [np.asarray(operand[entry]) for operand in operands]
            walked = [turned(x[:length], way) for x, way in zip(own[carried:], ways, strict=True)]
            results = self.scan(own[:carried], walked, given)
            padded = [
                np.concatenate([stack, np.zeros((longest - length, *stack.shape[1:]), stack.dtype)])
                for stack in results[carried:]
            ]
            entries.append(results[:carried] + padded)
        return tuple(self.stacks(entries, 0))

    def _run(self, *operands: Array, **given: Any) -> Any:
        if self.run_params["opsets"][""] < 9:
            return self.scan_batches(operands[0], list(operands[1:]), given)
        count = self.num_scan_inputs
        carried = len(operands) - count
        axes, ways = (self.numbers(f"scan_input_{name}", count) for name in ("axes", "directions"))
        walked = [
            turned(np.moveaxis(x, axis, 0), way)
            for x, axis, way in zip(operands[carried:], axes, ways, strict=True)
        ]
        results = self.scan(list(operands[:carried]), walked, given)
        count = len(results) - carried
        axes, ways = (self.numbers(f"scan_output_{name}", count) for name in ("axes", "directions"))
        stacks = [
            np.moveaxis(turned(stack, way), 0, axis)
            for stack, axis, way in zip(results[carried:], axes, ways, strict=True)
        ]
        return (*results[:carried], *stacks)


LOOPS = [Loop, Scan]
