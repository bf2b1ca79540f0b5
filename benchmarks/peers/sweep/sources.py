"""Nodes whose outputs follow from no input's values: constants, shapes and random numbers."""

import onnx
from bench_node import Node, weight

from sweep.draw import F32, I32, I64, Draw, Maker, each


def constant(op: str, draw: Draw) -> Node:
    return Node(op, value=onnx.numpy_helper.from_array(draw.tensor(I64)))


def filled(op: str, draw: Draw) -> Node:
    value = onnx.numpy_helper.from_array(draw.values((1,), draw.dtype(I64)))
    return Node(op, weight(draw.shape()), value=value)


def counting(op: str, draw: Draw) -> Node:
    dtype, step = draw.pick(F32, I32, I64), draw.integer(1, 3)
    return Node(op, *(weight(value, dtype) for value in (0, draw.shape(1)[0] * step, step)))


def window_function(op: str, draw: Draw) -> Node:
    return Node(op, weight(draw.extent(512, 16384)), periodic=draw.flag())


def dropout(op: str, draw: Draw) -> Node:
    is_training = weight(draw.flag(), bool)
    return Node(op, draw.tensor(), weight(draw.pick(0.1, 0.5), F32), is_training, seed=1)


RANDOM: dict[str, Maker] = {
    **each("RandomNormal RandomUniform", lambda op, draw: Node(op, shape=draw.shape())),
    **each("RandomNormalLike RandomUniformLike", lambda op, draw: Node(op, draw.tensor())),
    "Dropout": dropout,
}
MAKERS: dict[str, Maker] = {
    "Constant": constant,
    "ConstantOfShape": filled,
    "EyeLike": lambda op, draw: Node(op, draw.tensor(I64, rank=2), k=draw.integer(-1, 1)),
    "Range": counting,
    **each("Shape Size", lambda op, draw: Node(op, draw.tensor())),
    **each("BlackmanWindow HammingWindow HannWindow", window_function),
    **RANDOM,
}
