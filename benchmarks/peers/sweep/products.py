"""Nodes whose work is in products of matrices: also attention, recurrent layers and transforms."""

from typing import Any

import numpy as np
from bench_node import Node, Weight, weight

from sweep.draw import F32, F64, Draw, Maker, each

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def product_extents(draw: Draw) -> tuple[int, int, int]:
    """Rows, the length of each sum, and columns. One in four has a single row, as in decoding."""
    if draw.integer(0, 3) == 0:
        return 1, draw.extent(128, 2048), draw.extent(128, 2048)
    return draw.extent(32, 384), draw.extent(64, 768), draw.extent(64, 768)


def matmul(op: str, draw: Draw) -> Node:
    rows, depth, columns = product_extents(draw)
    batch, dtype = draw.pick((), (), (draw.integer(2, 4),)), draw.dtype(F64)
    right = draw.values((*draw.pick((), batch), depth, columns), dtype)
    return Node(op, draw.values((*batch, rows, depth), dtype), draw.input_or_weight(right))


def transposed_product(op: str, draw: Draw) -> Node:
    rows, depth, columns = product_extents(draw)
    flips_left, flips_right = draw.pick(0, 0, 1), draw.flag()
    operands = [
        draw.values((depth, rows) if flips_left else (rows, depth)),
        draw.input_or_weight(draw.values((columns, depth) if flips_right else (depth, columns))),
    ]
    if op == "Gemm":
        operands.append(draw.pick(None, draw.weights(columns)))
    return Node(op, *operands, transA=flips_left, transB=flips_right, alpha=draw.pick(1.0, 0.5))


def einsum(op: str, draw: Draw) -> Node:
    equation = draw.pick(
        "ij,jk->ik", "bij,bkj->bik", "bihd,bjhd->bhij", "bij,bij->bi", "i,j->ij", "bij->jb"
    )
    extents = {letter: draw.extent(32, 384) for letter in "ijk"}
    extents |= {"b": draw.integer(1, 4), "h": draw.integer(2, 8), "d": draw.extent(16, 64)}
    terms = equation.partition("->")[0].split(",")
    operands = (draw.values(tuple(extents[letter] for letter in term)) for term in terms)
    return Node(op, *operands, equation=equation)


def attention_extents(draw: Draw) -> tuple[int, int, int, int]:
    """Batch, heads, length and the size of a head."""
    return draw.pick(1, 1, 2), draw.pick(4, 8, 12), draw.extent(16, 384), draw.pick(32, 64)


def attention(op: str, draw: Draw) -> Node:
    batch, heads, length, size = attention_extents(draw)
    queries, shared = draw.pick(1, length, length), heads // draw.pick(1, 1, 4)
    keys, values = (draw.values((batch, shared, length, size)) for _ in range(2))
    is_causal = draw.flag() if queries > 1 else 0
    mask = None if is_causal else draw.pick(None, draw.values((queries, length)))
    x = draw.values((batch, heads, queries, size))
    return Node(op, x, keys, values, mask, opset=23, is_causal=is_causal)


def rotary(op: str, draw: Draw) -> Node:
    batch, _, length, size = shape = attention_extents(draw)
    angles = draw.values((length, size // 2))
    x, positions = draw.values(shape), draw.indices((batch, length), length)
    tables = Weight(np.cos(angles)), Weight(np.sin(angles))
    if op == "RotaryEmbedding":
        return Node(op, x, *tables, positions, opset=23, interleaved=draw.flag())
    return Node(op, x, positions, *tables, interleaved=draw.flag())


def recurrent_shapes(draw: Draw, gates: int) -> tuple[Any, Any, Any, dict[str, Any]]:
    """Those of the input, its weights and the state's weights, and the attributes."""
    hidden, features = draw.extent(32, 256), draw.extent(32, 256)
    direction = draw.pick("forward", "reverse", "bidirectional")
    rows = (2 if direction == "bidirectional" else 1, gates * hidden)
    shape = (draw.extent(8, 64), draw.pick(1, draw.extent(4, 16)), features)
    attributes = {"hidden_size": hidden, "direction": direction}
    return shape, (*rows, features), (*rows, hidden), attributes


def recurrent(op: str, draw: Draw) -> Node:
    shape, inward, around, attributes = recurrent_shapes(draw, GATES[op])
    if op == "GRU":
        attributes["linear_before_reset"] = draw.flag()
    # So small that rounding errors die away from step to step.
    weights = (draw.weights(*s, scale=0.03) for s in (inward, around, (inward[0], 2 * inward[1])))
    return Node(op, draw.values(shape), *weights, **attributes)


def fourier(op: str, draw: Draw) -> Node:
    length = draw.pick(64, 100, 128) * (4 if draw.is_large else 1)
    if op == "DFT":
        parts = draw.pick(1, 2)
        x = draw.values((draw.extent(4, 64), length, parts))
        return Node(op, x, onesided=draw.flag() if parts == 1 else 0)
    signal = draw.values((1, length * draw.extent(4, 32), 1))
    return Node(op, signal, weight(length // 4), weight(np.hanning(length), F32))


MAKERS: dict[str, Maker] = {
    "MatMul": matmul,
    "Gemm": transposed_product,
    "Einsum": einsum,
    "Attention": attention,
    "RotaryEmbedding": rotary,
    **each("GRU LSTM RNN", recurrent),
    **each("DFT STFT", fourier),
}
