"""Nodes that slide a window over an image, or sample one."""

import math
from typing import Any

import numpy as np
from bench_node import Node, Shape, weight

from sweep.draw import F32, U8, Draw, Maker, each


def window(draw: Draw, spatial: int, taps: tuple[int, ...], dilates: bool = True) -> dict[str, Any]:
    """Its attributes. The padding lets it fit any side of at least 4."""
    kernel = [draw.pick(*taps)] * spatial
    if spatial == 2 and draw.integer(0, 5) == 0:
        kernel[draw.flag()] = 1
    dilation = draw.pick(1, 1, 2) if dilates else 1
    reaches = [dilation * (size - 1) + 1 for size in kernel]
    is_padded = max(reaches) > 4 or draw.integer(0, 3) > 0
    attributes = {
        "kernel_shape": kernel,
        "strides": [draw.pick(1, 1, 2)] * spatial,
        "pads": [(reach - 1) // 2 * is_padded for reach in reaches] * 2,
    }
    return attributes | ({"dilations": [dilation] * spatial} if dilation > 1 else {})


def convolution_shapes(draw: Draw, spatial: int) -> tuple[Shape, Shape, dict[str, Any]]:
    """Those of the input and of the filters, and the attributes."""
    batch, channels, *sides = draw.image(spatial, share=1 / 4)
    attributes = window(draw, spatial, (1, 3, 3, 3) if spatial == 3 else (1, 3, 3, 3, 5, 7))
    groups = draw.pick(1, 1, 1, 4, channels)
    inputs = -(-channels // groups)
    filters = 1 if groups == channels else -(-draw.extent(32, 128) // groups)
    weights = (filters * groups, inputs, *attributes["kernel_shape"])
    return (batch, inputs * groups, *sides), weights, attributes | {"group": groups}


def convolution(op: str, draw: Draw) -> Node:
    shape, filters, attributes = convolution_shapes(draw, draw.pick(1, 2, 2, 2, 3))
    bias = draw.pick(None, draw.weights(filters[0]))
    if op == "ConvTranspose":
        filters = (shape[1], filters[0] // attributes["group"], *filters[2:])
        attributes["output_padding"] = [draw.integer(0, s - 1) for s in attributes["strides"]]
    return Node(op, draw.values(shape), draw.weights(*filters), bias, **attributes)


def columns_to_image(op: str, draw: Draw) -> Node:
    batch, channels, side, _ = draw.image(share=1 / 4)
    taps, stride = draw.pick(2, 3), draw.pick(1, 2)
    x = draw.values((batch, channels * taps**2, ((side - taps) // stride + 1) ** 2))
    return Node(op, x, weight([side] * 2), weight([taps] * 2), strides=[stride] * 2)


def pool(op: str, draw: Draw) -> Node:
    spatial = draw.pick(1, 2, 2, 2, 3)
    # ONNX Runtime takes no padding as wide as the kernel, which a dilation could ask for.
    attributes = window(draw, spatial, (2, 3, 3), dilates=op == "MaxPool")
    if op == "AveragePool":
        attributes["count_include_pad"] = draw.flag()
    elif op == "LpPool":
        attributes["p"] = draw.pick(1, 2, 3)
    dtype = draw.dtype(U8) if op == "MaxPool" else F32
    return Node(op, draw.values(draw.image(spatial), dtype), **attributes)


def resize(op: str, draw: Draw) -> Node:
    x = draw.values(draw.image(share=1 / 4))
    if op == "Upsample":
        scales = weight([1, 1, *[draw.pick(2, 3)] * 2], F32)
        return Node(op, x, scales, opset=9, mode=draw.pick("nearest", "linear"))
    return Node(
        op,
        x,
        None,
        weight([1, 1, *[draw.pick(0.5, 1.5, 2, 2, 4)] * 2], F32),
        mode=draw.pick("nearest", "linear", "cubic"),
        coordinate_transformation_mode=draw.pick("half_pixel", "asymmetric", "align_corners"),
        nearest_mode="floor",
    )


def grid_sample(op: str, draw: Draw) -> Node:
    x = draw.values(draw.image(share=1 / 2))
    return Node(
        op,
        x,
        draw.uniform((x.shape[0], *x.shape[2:], 2), -1.1, 1.1),
        mode=draw.pick("linear", "linear", "nearest", "cubic"),
        padding_mode=draw.pick("zeros", "border", "reflection"),
        align_corners=draw.flag(),
    )


def roi_align(op: str, draw: Draw) -> Node:
    x, count, side = draw.values(draw.image()), draw.extent(8, 128), draw.pick(7, 14)
    corners = np.sort(draw.uniform((count, 2, 2), 0, x.shape[2] - 1), axis=1).reshape(count, 4)
    return Node(
        op,
        x,
        corners,
        draw.indices((count,), x.shape[0]),
        output_height=side,
        output_width=side,
        sampling_ratio=draw.pick(0, 2, 2),
    )


def depth_and_space(op: str, draw: Draw) -> Node:
    block = draw.pick(2, 2, 3, 4)
    batch, channels, side, _ = draw.image()
    if op == "SpaceToDepth":
        side = math.ceil(side / block) * block
        return Node(op, draw.values((batch, channels, side, side)), blocksize=block)
    x = draw.values((batch, math.ceil(channels / block**2) * block**2, side, side))
    return Node(op, x, blocksize=block, mode=draw.pick("DCR", "CRD"))


MAKERS: dict[str, Maker] = {
    **each("Conv ConvTranspose", convolution),
    "Col2Im": columns_to_image,
    **each("AveragePool LpPool MaxPool", pool),
    **each(
        "GlobalAveragePool GlobalMaxPool",
        lambda op, draw: Node(op, draw.values(draw.image(draw.integer(1, 3)))),
    ),
    **each("Resize Upsample", resize),
    "GridSample": grid_sample,
    "RoiAlign": roi_align,
    **each("DepthToSpace SpaceToDepth", depth_and_space),
}
