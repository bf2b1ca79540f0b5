"""Nodes in which data says which elements are read, written or kept."""

import math

import numpy as np
from bench_node import Array, Node, Shape, weight

from sweep.draw import F32, I32, I64, MOVED, U8, Draw, Maker, each
from sweep.movement import with_extent


def gather(op: str, draw: Draw) -> Node:
    x = draw.tensor(*MOVED)
    axis = draw.axis(x.shape)
    count = draw.integer(x.shape[axis] // 2, x.shape[axis])
    shape = (count,) if op == "Gather" else with_extent(x.shape, axis, count)
    return Node(op, x, draw.indices(shape, x.shape[axis], draw.pick(I32, I64)), axis=axis)


def distinct_places(draw: Draw, shape: Shape) -> Array:
    """A quarter of those in some leading axes, as rows of indices."""
    leading = shape[: draw.integer(1, len(shape))]
    places = draw.generator.permutation(math.prod(leading))
    return np.stack(np.unravel_index(places[: 1 + len(places) // 4], leading), axis=-1)


def gather_nd(op: str, draw: Draw) -> Node:
    x = draw.tensor(*MOVED)
    return Node(op, x, distinct_places(draw, x.shape))


def scatter_nd(op: str, draw: Draw) -> Node:
    x = draw.tensor(I64)
    places = distinct_places(draw, x.shape)
    updates = draw.values((len(places), *x.shape[places.shape[1] :]), x.dtype)
    return Node(op, x, places, updates, reduction=draw.pick("none", "none", "add", "max"))


def scatter_elements(op: str, draw: Draw) -> Node:
    x = draw.tensor(I64)
    axis = draw.axis(x.shape)
    # No element is written twice, since runtimes may differ in which write wins.
    order = draw.values(x.shape).argsort(axis)
    indices = order.take(range(1 + x.shape[axis] // 4), axis)
    operands = x, indices, draw.values(indices.shape, x.dtype)
    if op == "Scatter":
        return Node(op, *operands, opset=10, axis=axis)
    return Node(op, *operands, axis=axis, reduction=draw.pick("none", "none", "add", "max"))


def cache_update(op: str, draw: Draw) -> Node:
    cache = draw.values(draw.image())
    batch, _, length, _ = cache.shape
    update = draw.values(with_extent(cache.shape, 2, draw.pick(1, length // 2)))
    starts = draw.indices((batch,), length // 2)
    return Node(op, cache, update, starts, opset=24, mode=draw.pick("linear", "circular"))


def one_hot(op: str, draw: Draw) -> Node:
    *shape, depth = draw.shape()
    indices = draw.indices(tuple(shape), depth)
    return Node(op, indices, weight(depth), weight([0, 1], F32), axis=draw.pick(-1, -1, 0))


def compress(op: str, draw: Draw) -> Node:
    x = draw.tensor(*MOVED)
    axis = draw.axis(x.shape)
    kept = draw.values((x.shape[axis],), np.bool_)
    kept[0] = True
    return Node(op, x, kept, axis=axis)


def non_zero(op: str, draw: Draw) -> Node:
    is_set = draw.uniform(draw.shape(share=1 / 2), 0, 1) < draw.pick(0.05, 0.5)
    return Node(op, is_set.astype(draw.pick(np.bool_, F32, U8)))


def top_k(op: str, draw: Draw) -> Node:
    shape = draw.shape(draw.integer(1, 3), share=1 / 2)
    # All differ, so that one order is right.
    x = draw.generator.permutation(math.prod(shape)).reshape(shape).astype(draw.dtype(I64))
    axis = draw.pick(len(shape) - 1, draw.axis(shape))
    count = weight([min(shape[axis], draw.pick(1, 5, 50, 1000))])
    return Node(op, x, count, outputs=["Y", "I"], axis=axis, largest=draw.flag())


def suppression(op: str, draw: Draw) -> Node:
    count, classes = draw.extent(100, 4000), draw.pick(1, 4)
    starts = draw.uniform((1, count, 2), 0, 100)
    boxes = np.concatenate([starts, starts + draw.uniform(starts.shape, 5, 30)], axis=-1)
    scores = draw.generator.permutation(classes * count).reshape(1, classes, count)
    limits = weight([draw.pick(20, 200)]), weight([0.5], F32), weight([draw.pick(0.05, 0.5)], F32)
    return Node(op, boxes, (scores / scores.size).astype(F32), *limits)


MAKERS: dict[str, Maker] = {
    **each("Gather GatherElements", gather),
    "GatherND": gather_nd,
    "ScatterND": scatter_nd,
    **each("Scatter ScatterElements", scatter_elements),
    "TensorScatter": cache_update,
    "OneHot": one_hot,
    "Compress": compress,
    "NonZero": non_zero,
    "TopK": top_k,
    "NonMaxSuppression": suppression,
}
