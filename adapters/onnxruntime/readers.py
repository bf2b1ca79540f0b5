"""The two readers of one node: ONNX's own evaluator in f64, and ONNX Runtime."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
import onnx.reference
import onnxruntime

from adapters.arrays import Array
from adapters.onnxruntime.loops import LOOPS
from adapters.onnxruntime.recurrences import layers_for
from adapters.onnxruntime.repairs import IN_F64, snap_places, widen_grid_places

Arrays = dict[str, Array]

NESTED_OPSET = 21
DOUBLE = onnx.TensorProto.DOUBLE
# What these compute depends on the types of their operands.
TYPED = {"Cast", "CastLike", "DequantizeLinear", "QuantizeLinear"} | {
    *("DynamicQuantizeLinear", "QLinearConv", "QLinearMatMul"),
}
RESIZES = {"Resize", "Upsample"}


def is_standard(node: Any) -> bool:
    return bool(onnx.defs.has(node.op_type, node.domain))


def is_float(array: Array) -> bool:
    return "float" in array.dtype.name


@dataclass
class Node:
    """The last node of a model, on one set of operands."""

    model: Any
    inputs: Arrays
    op: str = field(init=False)
    opset: int = field(init=False)

    def __post_init__(self) -> None:
        self.proto = self.model.graph.node[-1]
        self.op = self.proto.op_type
        # ONNX Runtime's own operator of this name is another one.
        if self.proto.domain and self.op in ("Attention", "RotaryEmbedding"):
            self.op = f"{self.proto.domain}.{self.op}"
        self.opset = self.model.opset_import[0].version

    def operand(self, place: int) -> Array:
        """An empty one stands for one that is left out."""
        names = self.proto.input
        return self.inputs.get(names[place] if place < len(names) else "", np.zeros(0))

    def attribute(self, name: str, default: Any = None) -> Any:
        for attribute in self.proto.attribute:
            if attribute.name == name:
                value = onnx.helper.get_attribute_value(attribute)
                return value.decode() if isinstance(value, bytes) else value
        return default

    def floats(self) -> Arrays:
        """The operands that are data. Scales that decide a shape are none."""
        scales = self.proto.input[1 if self.opset < 11 else 2 :][:1] if self.op in RESIZES else []
        return {n: a for n, a in self.inputs.items() if is_float(a) and n not in scales}

    def fits_f32(self) -> bool:
        wide = [array for array in self.floats().values() if array.itemsize == 8]
        return all(np.array_equal(a, a.astype(np.float32), equal_nan=True) for a in wide)


def embeddings_of(node: Node) -> list[tuple[Array, Array]]:
    """The ids and the tables of an EmbedLayerNormalization."""
    words = node.operand(0)
    positions = node.operand(8) if node.operand(8).size else np.arange(words.shape[1])
    ids = {2: words, 3: positions, 4: node.operand(1)}
    return [(picks, node.operand(table)) for table, picks in ids.items() if picks.size]


class Evaluator:
    def __init__(self, model: Any) -> None:
        self.model = copy.deepcopy(model)
        self.session: Any = None

    def start(self, wide: Arrays) -> None:
        for port in self.model.graph.input:
            if port.name in wide:
                port.type.tensor_type.elem_type = DOUBLE
        node, opset = self.model.graph.node[-1], self.model.opset_import[0]
        schema = onnx.defs.get_schema(node.op_type, opset.version) if is_standard(node) else None
        for name in {"stash_type", "softmax_precision"} & set(schema.attributes if schema else ()):
            kept = [attribute for attribute in node.attribute if attribute.name != name]
            del node.attribute[:]
            node.attribute.extend([*kept, onnx.helper.make_attribute(name, DOUBLE)])
        # Before opset 14 it takes `momentum` for a sign of training, which the outputs decide.
        if node.op_type == "BatchNormalization" and len(node.output) == 1:
            opset.version = max(opset.version, 14)
        self.session = onnx.reference.ReferenceEvaluator(
            self.model, new_ops=IN_F64 + LOOPS + layers_for(node)
        )

    def run(self, node: Node, changed: Arrays | None = None) -> list[Array]:
        wide = {} if node.op in TYPED else node.floats()
        if not self.session:
            self.start(wide)
        inputs = node.inputs | {name: array.astype(np.float64) for name, array in wide.items()}
        copies = {name: array.copy() for name, array in (inputs | (changed or {})).items()}
        # Before opset 24 a mask's last axis of 1 broadcasts. The evaluator would pad it.
        if node.op == "Attention" and node.opset < 24 and node.operand(3).shape[-1:] == (1,):
            keys = sum(k.shape[-2] for k in (node.operand(1), node.operand(4)) if k.ndim > 1)
            mask = node.proto.input[3]
            copies[mask] = copies[mask].repeat(keys, -1)
        return [np.asarray(result) for result in self.session.run(None, copies)]


class Runtime:
    """It has few kernels for 16-bit floats and f64, and then takes the operands as f32."""

    def __init__(self, model: Any) -> None:
        self.model = copy.deepcopy(model)
        # The oldest opset in which the operators mean the same. A runtime lags behind the newest.
        opset = self.model.opset_import[0]
        nodes = model.graph.node
        versions = [
            onnx.defs.get_schema(node.op_type, opset.version).since_version
            for node in nodes
            if is_standard(node)
        ]
        # The nodes inside a subgraph or a function need the model's opset, or a recent one.
        nests = nodes[-1].op_type in ("If", "Loop", "Scan") or not is_standard(nodes[-1])
        opset.version = min(opset.version, NESTED_OPSET) if nests else max(7, *versions)
        for function in self.model.functions:
            function.opset_import[0].version = opset.version
        self.model.ir_version = 10
        self.session: Any = None
        self.narrowed: set[str] = set()

    def start(self, narrowed: set[str]) -> None:
        for port in self.model.graph.input:
            if port.name in narrowed:
                port.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        self.narrowed = narrowed
        self.session = onnxruntime.InferenceSession(
            self.model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def run(self, node: Node) -> list[Array]:
        if not self.session:
            floats = {} if node.op in TYPED else node.floats()
            doubles = {name for name, array in floats.items() if array.itemsize == 8}
            try:
                self.start({name for name, array in floats.items() if array.itemsize == 2})
            except Exception:
                if not doubles:
                    raise
                self.start(set(floats))
        inputs = {
            name: array.astype(np.float32 if name in self.narrowed else array.dtype)
            for name, array in node.inputs.items()
        }
        return list(self.session.run(None, inputs))


def prepare() -> None:
    """Each builds its table of operators when first used, which no fork should have to do."""
    snap_places()
    widen_grid_places()
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 21]> g (float[1] x) => (float[1] y) { y = Neg(x) }'
    )
    node = Node(model, {"x": np.zeros(1, np.float32)})
    Evaluator(model).run(node)
    Runtime(model).run(node)
