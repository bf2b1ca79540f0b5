"""The random choices that make up a node: shapes, types, attributes and values."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from bench_node import Array, Node, Operand, Shape, Weight

T = TypeVar("T")

F16, F32, F64 = np.float16, np.float32, np.float64
I8, I32, I64, U8, U32 = np.int8, np.int32, np.int64, np.uint8, np.uint32
# What an operator that only moves its elements is tried on, beside f32.
MOVED = (F16, I64, U8)


class Draw:
    def __init__(self, seed: Sequence[int], is_large: bool) -> None:
        self.generator = np.random.default_rng(seed)
        self.is_large = is_large

    def integer(self, least: int, most: int) -> int:
        return int(self.generator.integers(least, most, endpoint=True))

    def flag(self) -> int:
        return self.integer(0, 1)

    def pick(self, *options: T) -> T:
        return options[self.integer(0, len(options) - 1)]

    def permutation(self, count: int) -> list[int]:
        return [int(place) for place in self.generator.permutation(count)]

    def axis(self, shape: Shape) -> int:
        return self.integer(0, len(shape) - 1)

    def axes(self, shape: Shape) -> list[int]:
        """Some, and seldom all."""
        count = self.integer(1, max(1, len(shape) - self.pick(0, 1, 1, 1)))
        return sorted(self.permutation(len(shape))[:count])

    def near(self, extent: float) -> int:
        """Half of the longer extents fill whole vectors, as most in real models do."""
        step = 16 if extent >= 16 and self.flag() else 1
        return max(1, round(extent / step) * step)

    def extent(self, small: int, large: int) -> int:
        """Between half of the one that applies and all of it."""
        return self.near((large if self.is_large else small) * self.generator.uniform(0.5, 1))

    def shape(self, rank: int = 0, share: float = 1) -> Shape:
        """About 2^18 to 2^21 elements if large, and else 2^10 to 2^13, times `share`."""
        bits = self.generator.uniform(0, 3) + (18 if self.is_large else 10) + math.log2(share)
        parts = self.generator.dirichlet([3] * (rank or self.integer(2, 4)))
        return tuple(max(2, self.near(2 ** (bits * part))) for part in parts)

    def image(self, spatial: int = 2, share: float = 1) -> Shape:
        """Batch, channels and equal sides, with about as many elements as `shape` gives."""
        batch, channels = self.pick(1, 1, 2), self.extent(16, self.pick(32, 128))
        cells = math.prod(self.shape(1, share)) / batch / channels
        return (batch, channels, *[max(4, round(cells ** (1 / spatial)))] * spatial)

    def broadcast(self, shape: Shape) -> Shape:
        """One that broadcasts to `shape`."""
        ones = self.axes(shape)
        partly = tuple(1 if axis in ones else extent for axis, extent in enumerate(shape))
        return self.pick(shape, shape, partly, partly, shape[self.axis(shape) :], ())

    def dtype(self, *others: Any) -> Any:
        """Mostly f32."""
        return self.pick(*others) if others and self.integer(0, 2) == 0 else F32

    def uniform(self, shape: Shape, least: float, most: float, dtype: Any = F32) -> Array:
        return np.asarray(self.generator.uniform(least, most, shape)).astype(dtype)

    def indices(self, shape: Shape, count: int, dtype: Any = I64) -> Array:
        return np.asarray(self.generator.integers(count, size=shape)).astype(dtype)

    def values(self, shape: Shape, dtype: Any = F32) -> Array:
        """Integers stay so small that a sum or a product of two fits 32 bits."""
        if np.issubdtype(dtype, np.floating):
            return np.asarray(self.generator.standard_normal(shape, F32)).astype(dtype)
        if dtype == np.bool_:
            return self.indices(shape, 2, dtype)
        limits = np.iinfo(dtype)
        return self.uniform(shape, max(limits.min, -1000), min(limits.max, 1000), dtype)

    def tensor(self, *other_types: Any, rank: int = 0, share: float = 1) -> Array:
        return self.values(self.shape(rank, share), self.dtype(*other_types))

    def weights(self, *shape: int, scale: float = 1) -> Weight:
        return Weight(self.values(shape) * F32(scale))

    def input_or_weight(self, values: Array) -> Operand:
        return Weight(values) if self.flag() else values


# Takes the operator's name, so that one serves several.
Maker = Callable[[str, Draw], Node]


def each(operators: str, maker: Maker, domain: str = "") -> dict[str, Maker]:
    return {f"{domain}.{name}" if domain else name: maker for name in operators.split()}
