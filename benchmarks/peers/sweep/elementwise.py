"""Nodes that compute each element from those at the same place."""

from functools import partial
from typing import Any

import numpy as np
import onnx
from bench_node import Node, Weight, weight

from sweep.draw import F16, F32, F64, I8, I32, I64, U8, U32, Draw, Maker, each

BITS = (U8, I32, U32, I64)


def unary(op: str, draw: Draw, types: tuple[Any, ...] = ()) -> Node:
    return Node(op, draw.tensor(*types))


def unary_between(least: float, most: float, op: str, draw: Draw) -> Node:
    return Node(op, draw.uniform(draw.shape(), least, most))


def activation(attribute: str, op: str, draw: Draw, opset: int = 21) -> Node:
    attributes: dict[str, Any] = {attribute: draw.pick(0.1, 0.5, 1.0)}
    return Node(op, draw.tensor(), opset=opset, **attributes)


def gelu(op: str, draw: Draw) -> Node:
    return Node(op, draw.tensor(), approximate=draw.pick("none", "tanh"))


def clip(op: str, draw: Draw) -> Node:
    x = draw.tensor(F16, I8, I32)
    return Node(op, x, weight(0, x.dtype), draw.pick(None, weight(6, x.dtype)))


def prelu(op: str, draw: Draw) -> Node:
    x = draw.tensor()
    return Node(op, x, draw.weights(*draw.broadcast(x.shape)))


def broadcasting(op: str, draw: Draw, dtype: Any, count: int = 2) -> Node:
    shape = draw.shape()
    shapes = [shape, *(draw.broadcast(shape) for _ in range(count - 1))]
    return Node(op, *(draw.values(shapes[place], dtype) for place in draw.permutation(count)))


def arithmetic(op: str, draw: Draw) -> Node:
    return broadcasting(op, draw, draw.dtype(F64, I32, I64))


def variadic(op: str, draw: Draw, types: tuple[Any, ...] = ()) -> Node:
    return broadcasting(op, draw, draw.dtype(*types), draw.integer(2, 4))


def division(op: str, draw: Draw) -> Node:
    x = draw.tensor(I32, I64)
    divisor = draw.input_or_weight(draw.uniform(draw.broadcast(x.shape), 1, 20, x.dtype))
    if op == "Div":
        return Node(op, x, divisor)
    return Node(op, x, divisor, fmod=1 if x.dtype == F32 else draw.flag())


def power(op: str, draw: Draw) -> Node:
    x = draw.uniform(draw.shape(), 0.1, 4)
    usual = weight(draw.pick(2, 3, 0.5, -1.5), F32)
    return Node(op, x, usual if draw.flag() else draw.values(draw.broadcast(x.shape)))


def shift(op: str, draw: Draw) -> Node:
    x = draw.values(draw.shape(), draw.pick(U8, U32))
    amounts = draw.indices(draw.broadcast(x.shape), 8, x.dtype)
    return Node(op, x, amounts, direction=draw.pick("LEFT", "RIGHT"))


def classification(op: str, draw: Draw) -> Node:
    x = draw.tensor(F16, F64)
    x[x > 1], x[x < -1] = np.inf, np.nan
    return Node(op, x)


def where(op: str, draw: Draw) -> Node:
    x = draw.tensor(I32, I64, U8)
    condition = draw.values(draw.broadcast(x.shape), np.bool_)
    return Node(op, condition, x, draw.values(draw.broadcast(x.shape), x.dtype))


def cast(op: str, draw: Draw) -> Node:
    other = draw.pick(F16, F64, I8, U8, I32, I64, np.bool_)
    source, target = draw.pick((F32, other), (other, F32), (I64, I32))
    x = draw.indices(draw.shape(), 2 if source == np.bool_ else 100, source)
    if op == "CastLike":
        return Node(op, x, Weight(np.zeros(1, target)))
    return Node(op, x, to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype(target)))


MAKERS: dict[str, Maker] = {
    **each("Abs Neg Sign Relu", partial(unary, types=(F64, I32, I8))),
    **each("Ceil Floor Round Exp Sin Cos Tanh Sigmoid", partial(unary, types=(F64,))),
    **each("Asinh Atan Cosh Sinh Erf HardSwish Mish Selu Softplus Softsign", unary),
    **each("Acos Asin Atanh Tan", partial(unary_between, -0.95, 0.95)),
    **each("Acosh Log Reciprocal Sqrt", partial(unary_between, 1.1, 50)),
    **each("Celu Elu HardSigmoid LeakyRelu ThresholdedRelu", partial(activation, "alpha")),
    "Swish": partial(activation, "alpha", opset=24),
    "Shrink": partial(activation, "lambd"),
    "Gelu": gelu,
    "Clip": clip,
    "PRelu": prelu,
    **each("Add Sub Mul Equal Greater GreaterOrEqual Less LessOrEqual", arithmetic),
    **each("Max Min", partial(variadic, types=(F64, I32, I64))),
    **each("Mean Sum", variadic),
    **each("Div Mod", division),
    "Pow": power,
    **each("And Or Xor", lambda op, draw: broadcasting(op, draw, np.bool_)),
    "Not": lambda op, draw: Node(op, draw.values(draw.shape(), np.bool_)),
    **each(
        "BitwiseAnd BitwiseOr BitwiseXor", lambda op, draw: broadcasting(op, draw, draw.pick(*BITS))
    ),
    "BitwiseNot": lambda op, draw: Node(op, draw.values(draw.shape(), draw.pick(*BITS))),
    "BitShift": shift,
    **each("IsInf IsNaN", classification),
    "Where": where,
    **each("Cast CastLike", cast),
}
