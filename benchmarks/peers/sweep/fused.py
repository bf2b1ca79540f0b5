"""The nodes in floats that ONNX Runtime's optimizer for transformers writes."""

import numpy as np
from bench_node import Node

from sweep.draw import I32, Draw, Maker, each
from sweep.products import attention_extents, rotary, transposed_product

MICROSOFT = "com.microsoft"


def biased_gelu(op: str, draw: Draw) -> Node:
    x = draw.tensor(rank=3)
    return Node(op, x, draw.weights(x.shape[-1]))


def skip_norm(op: str, draw: Draw) -> Node:
    x = draw.tensor(rank=3)
    factors = (draw.weights(x.shape[-1]) for _ in range(1 if "Simplified" in op else 2))
    return Node(op, x, draw.values(x.shape), *factors)


def embedding_norm(op: str, draw: Draw) -> Node:
    batch, heads, length, size = attention_extents(draw)
    width, words, segments = heads * size, draw.extent(100, 4000), 2
    ids = (draw.indices((batch, length), count, I32) for count in (words, segments))
    tables = (draw.weights(rows, width) for rows in (words, length, segments))
    # Its second output is required, and counts the ones in each row of the mask.
    factors, mask = (draw.weights(width), draw.weights(width)), np.ones((batch, length), I32)
    return Node(op, *ids, *tables, *factors, mask, outputs=["Y", "L"])


def projected_attention(op: str, draw: Draw) -> Node:
    batch, heads, length, size = attention_extents(draw)
    width = heads * size
    weights = draw.weights(width, 3 * width, scale=width**-0.5), draw.weights(3 * width)
    x = draw.values((batch, length, width))
    return Node(op, x, *weights, num_heads=heads, unidirectional=draw.flag())


def multi_head_attention(op: str, draw: Draw) -> Node:
    batch, heads, length, size = attention_extents(draw)
    lengths = draw.pick(1, length, length), length, length
    return Node(op, *(draw.values((batch, n, heads * size)) for n in lengths), num_heads=heads)


def group_query_attention(op: str, draw: Draw) -> Node:
    """A prompt, or one step after a past."""
    batch, heads, total, size = attention_extents(draw)
    shared, length = heads // draw.pick(2, 4), draw.pick(1, total)
    new = [draw.values((batch, length, count * size)) for count in (heads, shared, shared)]
    past = [draw.values((batch, shared, total - 1, size)) if length == 1 else None for _ in "kv"]
    totals = np.full(batch, total - 1, I32), np.array([total], I32)
    outputs = ["Y", "K", "V"]
    return Node(op, *new, *past, *totals, outputs=outputs, num_heads=heads, kv_num_heads=shared)


MAKERS: dict[str, Maker] = {
    **each("Gelu QuickGelu", lambda op, draw: Node(op, draw.tensor()), MICROSOFT),
    **each("BiasGelu FastGelu", biased_gelu, MICROSOFT),
    **each("SkipLayerNormalization SkipSimplifiedLayerNormalization", skip_norm, MICROSOFT),
    **each("EmbedLayerNormalization", embedding_norm, MICROSOFT),
    **each("FusedMatMul", transposed_product, MICROSOFT),
    **each("Attention", projected_attention, MICROSOFT),
    **each("MultiHeadAttention", multi_head_attention, MICROSOFT),
    **each("GroupQueryAttention", group_query_attention, MICROSOFT),
    **each("RotaryEmbedding", rotary, MICROSOFT),
}
