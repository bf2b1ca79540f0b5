"""Cases of one ONNX node."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from bench_reference import declarations, fix_shapes, reference_outputs
from model_folder import Arrays
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Weight:
    """An operand whose values are in the model."""

    values: Array


# An array is an input of the model, and None an optional operand that is left out.
Operand = Array | Weight | None


def weight(values: Any, dtype: Any = None) -> Weight:
    return Weight(np.asarray(values, dtype))


class Node:
    """As in `Node("Gemm", x, weight(w), transB=1)`. A domain goes before the name, with a dot."""

    def __init__(
        self,
        operator: str,
        *operands: Operand,
        names: Sequence[str] = (),
        outputs: Sequence[str] = ("Y",),
        opset: int = 21,
        **attributes: Any,
    ) -> None:
        self.operator, self.outputs, self.opset = operator, outputs, opset
        self.operands = dict(
            zip(names or [f"X{place}" for place in range(len(operands))], operands, strict=True)
        )
        self.attributes = attributes

    @property
    def inputs(self) -> Arrays:
        return {name: x for name, x in self.operands.items() if isinstance(x, np.ndarray)}

    def model(self) -> onnx.ModelProto:
        domain, _, op = self.operator.rpartition(".")
        names = [name if x is not None else "" for name, x in self.operands.items()]
        # OpenVINO fails on an empty name at the end.
        while names and not names[-1]:
            names.pop()
        graph = onnx.helper.make_graph(
            [onnx.helper.make_node(op, names, self.outputs, domain=domain, **self.attributes)],
            op,
            declarations(self.inputs),
            [onnx.helper.make_empty_tensor_value_info(name) for name in self.outputs],
            [
                onnx.numpy_helper.from_array(x.values, name)
                for name, x in self.operands.items()
                if isinstance(x, Weight)
            ],
        )
        versions = {domain: 1, "": self.opset}
        opsets = [onnx.helper.make_opsetid(*version) for version in versions.items()]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def save(self, path: Path) -> Arrays:
        """Gives the outputs that it should have."""
        model = self.model()
        expected = reference_outputs(model.SerializeToString(), self.inputs)
        fix_shapes(model, self.inputs, expected)
        onnx.save(model, path)
        return expected
