"""Nodes that rearrange elements by their places alone."""

from bench_node import Node, Shape, weight

from sweep.draw import I32, I64, MOVED, U8, Draw, Maker, each


def with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def transpose(op: str, draw: Draw) -> Node:
    x = draw.tensor(*MOVED, rank=draw.integer(2, 5))
    order = draw.permutation(x.ndim)
    return Node(op, x, perm=order[::-1] if order == sorted(order) else order)


def concat(op: str, draw: Draw) -> Node:
    x = draw.tensor(*MOVED, share=1 / 2)
    axis = draw.axis(x.shape)
    extents = [draw.integer(1, x.shape[axis]) for _ in range(draw.integer(1, 3))]
    others = (draw.values(with_extent(x.shape, axis, extent), x.dtype) for extent in extents)
    return Node(op, x, *others, axis=axis)


def split(op: str, draw: Draw) -> Node:
    x = draw.tensor(*MOVED)
    axis = draw.axis(x.shape)
    first = draw.integer(1, x.shape[axis] - 1)
    return Node(op, x, weight([first, x.shape[axis] - first]), outputs=["Y0", "Y1"], axis=axis)


def slice_of(op: str, draw: Draw) -> Node:
    x = draw.tensor(*MOVED)
    ranges = []
    for axis in draw.axes(x.shape):
        first, step = draw.integer(0, x.shape[axis] // 4), draw.pick(1, 1, 2, -1)
        ends = (first, x.shape[axis]) if step > 0 else (-1, first)
        ranges.append((*ends, axis, step))
    return Node(op, x, *map(weight, zip(*ranges, strict=True)))


def pad(op: str, draw: Draw) -> Node:
    x = draw.tensor(I32, U8)
    axes = draw.axes(x.shape)
    amounts = [draw.integer(1, min(3, x.shape[axis] - 1)) for axis in axes * 2]
    mode = draw.pick("constant", "constant", "reflect", "edge", "wrap")
    return Node(op, x, weight(amounts), None, weight(axes), mode=mode)


def expand(op: str, draw: Draw) -> Node:
    shape = draw.shape()
    source = with_extent(shape, draw.axis(shape), 1)
    return Node(op, draw.values(draw.broadcast(source), draw.dtype(*MOVED)), weight(shape))


def tile(op: str, draw: Draw) -> Node:
    x = draw.tensor(I64, U8, share=1 / 8)
    axes = draw.axes(x.shape)
    repeats = [draw.integer(2, 3) if axis in axes else 1 for axis in range(x.ndim)]
    return Node(op, x, weight(repeats))


def triangle(op: str, draw: Draw) -> Node:
    return Node(op, draw.tensor(I64), weight(draw.integer(-1, 1)), upper=draw.flag())


def reverse_sequence(op: str, draw: Draw) -> Node:
    x, time = draw.tensor(*MOVED), draw.flag()
    lengths = 1 + draw.indices((x.shape[1 - time],), x.shape[time])
    return Node(op, x, lengths, time_axis=time, batch_axis=1 - time)


def reshaping(op: str, draw: Draw) -> Node:
    x = draw.tensor(*MOVED)
    axis = draw.axis(x.shape)
    return {
        "Flatten": Node(op, x, axis=axis),
        "Identity": Node(op, x),
        "Reshape": Node(op, x, weight([x.shape[axis], -1])),
        "Squeeze": Node(op, x.reshape(*x.shape[:axis], 1, *x.shape[axis:]), weight([axis])),
        "Unsqueeze": Node(op, x, weight([axis])),
    }[op]


MAKERS: dict[str, Maker] = {
    "Transpose": transpose,
    "Concat": concat,
    "Split": split,
    "Slice": slice_of,
    "Pad": pad,
    "Expand": expand,
    "Tile": tile,
    "Trilu": triangle,
    "ReverseSequence": reverse_sequence,
    **each("Flatten Identity Reshape Squeeze Unsqueeze", reshaping),
}
