"""Nodes that combine the elements along axes: reductions, running sums and normalizations."""

from functools import partial
from typing import Any

from bench_node import Node, Weight, weight

from sweep.draw import F16, F64, I32, I64, U8, Draw, Maker, each


def reduction(op: str, draw: Draw, types: tuple[Any, ...] = (F64,)) -> Node:
    x = draw.tensor(*types)
    if op == "ReduceProd":
        x = 1 + x / 1000
    elif op in ("ReduceLogSum", "ReduceSum", "ReduceMean"):
        # A lone sum that happened to be near 0 would be all rounding error.
        x = abs(x)
    return Node(op, x, weight(draw.axes(x.shape)), keepdims=draw.flag())


def position(op: str, draw: Draw) -> Node:
    x = draw.tensor(I32, U8)
    return Node(op, x, axis=draw.axis(x.shape), keepdims=draw.flag(), select_last_index=draw.flag())


def running(op: str, draw: Draw) -> Node:
    x = draw.tensor(F64, I32, I64) if op == "CumSum" else 1 + draw.tensor(F64) / 1000
    axis, opset = weight(draw.axis(x.shape)), 21 if op == "CumSum" else 26
    return Node(op, x, axis, opset=opset, exclusive=draw.flag(), reverse=draw.flag())


def along_axis(op: str, draw: Draw) -> Node:
    x = draw.tensor()
    return Node(op, x, axis=draw.pick(-1, draw.axis(x.shape)))


def lp_norm(op: str, draw: Draw) -> Node:
    x = draw.tensor()
    return Node(op, x, axis=draw.axis(x.shape), p=draw.pick(1, 2))


def layer_norm(op: str, draw: Draw, factors: int = 1, opset: int = 21) -> Node:
    x = draw.tensor(F16)
    axis = draw.pick(-1, -1, draw.integer(1, x.ndim - 1))
    weights = (Weight(draw.values(x.shape[axis:], x.dtype)) for _ in range(factors))
    return Node(op, x, *weights, opset=opset, axis=axis)


def channel_norm(op: str, draw: Draw) -> Node:
    x = draw.values(draw.image(draw.integer(1, 3)))
    channels = x.shape[1]
    operands = [draw.weights(channels), draw.weights(channels)]
    if op == "GroupNormalization":
        divisors = [count for count in range(1, 33) if channels % count == 0]
        return Node(op, x, *operands, num_groups=draw.pick(*divisors))
    if op == "BatchNormalization":
        operands += [draw.weights(channels), Weight(draw.uniform((channels,), 0.5, 2))]
    return Node(op, x, *operands)


def standardization(op: str, draw: Draw) -> Node:
    return Node(op, draw.values(draw.image()), axes=draw.pick([0, 2, 3], [2, 3], [1, 2, 3]))


def response_norm(op: str, draw: Draw) -> Node:
    return Node(op, draw.values(draw.image()), size=draw.pick(3, 5), beta=draw.pick(0.5, 0.75))


MAKERS: dict[str, Maker] = {
    **each("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp", reduction),
    **each("ReduceMean ReduceProd ReduceSumSquare", reduction),
    **each("ReduceMax ReduceMin ReduceSum", partial(reduction, types=(F64, I32, I64))),
    **each("ArgMax ArgMin", position),
    **each("CumProd CumSum", running),
    **each("Hardmax LogSoftmax Softmax", along_axis),
    "LpNormalization": lp_norm,
    "LayerNormalization": partial(layer_norm, factors=2),
    "RMSNormalization": partial(layer_norm, opset=23),
    "SimplifiedLayerNormalization": layer_norm,
    **each("BatchNormalization GroupNormalization InstanceNormalization", channel_norm),
    "MeanVarianceNormalization": standardization,
    "LRN": response_norm,
}
