"""Nodes that take or give quantized numbers, in ONNX's domain and in ONNX Runtime's."""

import math
from typing import Any

import numpy as np
from bench_node import Node, Operand, Shape, Weight, weight

from sweep.draw import F32, I8, I32, U8, Draw, Maker, each
from sweep.fused import MICROSOFT
from sweep.products import GATES, attention_extents, product_extents, recurrent_shapes
from sweep.windows import convolution_shapes, window

# Of the activations, which so span about -2.5 to 2.5, and of the weights.
STEP = 0.02


def coding(dtype: Any, scale: float = STEP) -> tuple[Weight, Weight]:
    """A scale and a zero point."""
    return weight(scale, F32), weight(128 if dtype == U8 else 0, dtype)


def coded(draw: Draw, shape: Shape, dtype: Any) -> tuple[Operand, Weight, Weight]:
    return draw.values(shape, dtype), *coding(dtype)


def coded_weights(draw: Draw, *shape: int) -> tuple[Weight, Weight, Weight]:
    """Of 7 bits, since without VNNI ONNX Runtime saturates the sums of wider ones."""
    return Weight(draw.uniform(shape, -64, 64, I8)), *coding(I8)


def coding_of_sums(dtype: Any, terms: int) -> tuple[Weight, Weight]:
    return coding(dtype, 2 * STEP * math.sqrt(terms))


def conversion(op: str, draw: Draw) -> Node:
    shape, dtype = draw.shape(), draw.pick(I8, U8)
    axis = draw.axis(shape)
    along = draw.pick((), (shape[axis],))
    x = draw.values(shape, dtype if "Dequantize" in op else F32)
    scales, zeros = draw.uniform(along, STEP, 2 * STEP), np.full(along, coding(dtype)[1].values)
    return Node(op, x, Weight(scales), Weight(zeros), axis=axis)


def convolution(op: str, draw: Draw) -> Node:
    shape, filters, attributes = convolution_shapes(draw, 2)
    dtype = U8 if op == "ConvInteger" else draw.pick(I8, U8)
    x, w = coded(draw, shape, dtype), coded_weights(draw, *filters)
    if op == "ConvInteger":
        return Node(op, x[0], w[0], x[2], **attributes)
    bias = Weight(draw.values(filters[:1], I32))
    return Node(op, *x, *w, *coding_of_sums(dtype, math.prod(filters[1:])), bias, **attributes)


def product(op: str, draw: Draw) -> Node:
    rows, depth, columns = product_extents(draw)
    x, x_scale, x_zero = left = coded(draw, (rows, depth), U8)
    w, w_scale, w_zero = right = coded_weights(draw, depth, columns)
    result, bias = coding_of_sums(U8, depth), Weight(draw.values((columns,), I32))
    operands: dict[str, tuple[Operand, ...]] = {
        "MatMulInteger": (x, w, x_zero, w_zero),
        "QLinearMatMul": (*left, *right, *result),
        "QGemm": (*left, *right, bias, *result),
        "MatMulIntegerToFloat": (x, w, x_scale, w_scale, x_zero, w_zero),
        "DynamicQuantizeMatMul": (draw.values((rows, depth)), *right),
    }
    return Node(op, *operands[op.rpartition(".")[2]])


def narrow_product(op: str, draw: Draw) -> Node:
    rows, depth, columns = product_extents(draw)
    bits, block = draw.pick(4, 4, 8), draw.pick(32, 128)
    blocks = math.ceil(depth / block)
    packed = Weight(draw.indices((columns, blocks, block * bits // 8), 256, U8))
    scales = Weight(draw.uniform((columns, blocks), STEP, 2 * STEP))
    x = draw.values((rows, blocks * block))
    return Node(op, x, packed, scales, K=blocks * block, N=columns, bits=bits, block_size=block)


def unary(op: str, draw: Draw) -> Node:
    dtype, name = draw.pick(I8, U8), op.rpartition("QLinear")[2]
    attributes: dict[str, dict[str, Any]] = {
        "AveragePool": window(draw, 2, (2, 3), dilates=False),
        "GlobalAveragePool": {"channels_last": draw.flag()},
        "LeakyRelu": {"alpha": 0.1},
        "Sigmoid": {},
        "Softmax": {"axis": -1, "opset": 13},
    }
    node = Node(op, *coded(draw, draw.image(), dtype), *coding(dtype, STEP / 4))
    # Not as keywords, since QLinearSoftmax has an attribute that is called `opset`.
    node.attributes |= attributes[name]
    return node


def binary(op: str, draw: Draw) -> Node:
    shape, dtype = draw.shape(), draw.pick(I8, U8)
    x, result = coded(draw, shape, dtype), coding(dtype, 2 * STEP)
    if op.endswith("Concat"):
        return Node(op, *result, *x, *coded(draw, shape, dtype), axis=draw.axis(shape))
    y = coded(draw, draw.broadcast(shape), dtype)
    if op.endswith("Where"):
        return Node(op, draw.values(shape, np.bool_), *x, *y, *result)
    return Node(op, *x, *y, *result)


def attention(op: str, draw: Draw) -> Node:
    batch, heads, length, size = attention_extents(draw)
    width = heads * size
    x, x_scale, x_zero = coded(draw, (batch, length, width), U8)
    w, _, w_zero = coded_weights(draw, width, 3 * width)
    w_scale, bias = weight(STEP / math.sqrt(width), F32), draw.weights(3 * width)
    return Node(op, x, w, bias, x_scale, w_scale, None, x_zero, w_zero, num_heads=heads)


def lstm(op: str, draw: Draw) -> Node:
    shape, inward, around, attributes = recurrent_shapes(draw, GATES["LSTM"])
    directions, rows, _ = inward
    weights = [coded_weights(draw, directions, s[2], rows)[0] for s in (inward, around)]
    codings = [weight([STEP / 40] * directions, F32), weight([0] * directions, I8)] * 2
    return Node(op, draw.values(shape), *weights, *[None] * 5, *codings, **attributes)


# These round to 8 bits, so two right results may lie a step apart.
ROUNDING: dict[str, Maker] = {
    "QuantizeLinear": conversion,
    "DynamicQuantizeLinear": lambda op, draw: Node(op, draw.tensor(), outputs=["Y", "S", "Z"]),
    "QLinearConv": convolution,
    "QLinearMatMul": product,
    **each("QuantizeLinear", conversion, MICROSOFT),
    **each("DynamicQuantizeMatMul QGemm", product, MICROSOFT),
    **each("QLinearAveragePool QLinearGlobalAveragePool", unary, MICROSOFT),
    **each("QLinearLeakyRelu QLinearSigmoid QLinearSoftmax", unary, MICROSOFT),
    **each("QLinearAdd QLinearConcat QLinearMul QLinearWhere", binary, MICROSOFT),
    **each("DynamicQuantizeLSTM", lstm, MICROSOFT),
}
MAKERS: dict[str, Maker] = {
    "DequantizeLinear": conversion,
    "ConvInteger": convolution,
    "MatMulInteger": product,
    **each("DequantizeLinear", conversion, MICROSOFT),
    **each("MatMulIntegerToFloat", product, MICROSOFT),
    **each("MatMulNBits", narrow_product, MICROSOFT),
    **each("QAttention", attention, MICROSOFT),
    **ROUNDING,
}
