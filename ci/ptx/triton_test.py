"""Kernels that Triton compiled must give NumPy's results in the PTX interpreter."""

import math
import unittest

import ml_dtypes
import numpy as np
import triton
import triton.language as tl
from launch import Kernel, KernelFaultError, Output, Updated
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.language.extra import libdevice

TYPES = {
    "float16": "fp16",
    "bfloat16": "bf16",
    "float32": "fp32",
    "float64": "fp64",
    "int8": "i8",
    "uint8": "u8",
    "int32": "i32",
    "int64": "i64",
}


def type_of(argument):
    if isinstance(argument, int | float):
        return "i32" if isinstance(argument, int) else "fp32"
    values = argument.values if isinstance(argument, Updated) else argument
    return "*" + TYPES[np.dtype(values.dtype).name]


def compiled(function, arguments, constants, warps=4, stages=3):
    """As Triton's launcher would: it tells the compiler which arguments are multiples of 16."""
    signature = dict(zip(function.arg_names, map(type_of, arguments), strict=False))
    aligned = {
        (place,): [["tt.divisibility", 16]]
        for place, each in enumerate(arguments)
        if not isinstance(each, float) and (not isinstance(each, int) or each % 16 == 0)
    }
    source = ASTSource(
        function, signature | dict.fromkeys(constants, "constexpr"), constants, aligned
    )
    options = {"num_warps": warps, "num_stages": stages, "enable_fp_fusion": True}
    made = triton.compile(source, target=GPUTarget("cuda", 80, 32), options=options)
    return Kernel(made.asm["ptx"], made.metadata.name, [32 * warps], made.metadata.shared)


def run(function, blocks, arguments, constants, **options):
    kernel = compiled(function, arguments, constants, **options)
    # Triton appends two pointers to scratch memory, which these kernels do not use.
    return kernel.run(blocks, *arguments, 0, 0)


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def whole(*shape, least=-128, most=127, dtype=np.int8):
    return np.random.default_rng(shape).integers(least, most, shape, dtype, endpoint=True)


def softmax_of(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@triton.jit
def product(a, b, c, m, n, k, tile: tl.constexpr, step: tl.constexpr, turned: tl.constexpr,
            precision: tl.constexpr):  # fmt: skip
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    kind = tl.int32 if a.dtype.element_ty == tl.int8 else tl.float32
    total = tl.zeros((tile, tile), kind)
    for first in range(0, k, step):
        across = first + tl.arange(0, step)[None, :]
        down = first + tl.arange(0, step)[:, None]
        left = a + (across * m + rows if turned == "a" else rows * k + across)
        right = b + (columns * k + down if turned == "b" else down * n + columns)
        total = tl.dot(
            tl.load(left, (rows < m) & (across < k), 0),
            tl.load(right, (down < k) & (columns < n), 0),
            total,
            input_precision=precision,
            out_dtype=kind,
        )
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


@triton.jit
def attention(q, k, v, out, length, scale, width: tl.constexpr, tile: tl.constexpr,
              causal: tl.constexpr):  # fmt: skip
    head = tl.program_id(1) * length * width
    rows = tl.program_id(0) * tile + tl.arange(0, tile)
    features = tl.arange(0, width)[None, :]
    queries = tl.load(q + head + rows[:, None] * width + features, rows[:, None] < length, 0)
    peak = tl.full((tile,), -float("inf"), tl.float32)
    total = tl.zeros((tile,), tl.float32)
    result = tl.zeros((tile, width), tl.float32)
    for first in range(0, length, tile):
        keys = first + tl.arange(0, tile)
        places = head + keys[:, None] * width + features
        scores = tl.dot(queries, tl.trans(tl.load(k + places, keys[:, None] < length, 0))) * scale
        visible = keys[None, :] < length
        if causal:
            visible = visible & (keys[None, :] <= rows[:, None])
        scores = tl.where(visible, scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        powers = tl.exp(scores - higher[:, None])
        rescale = tl.exp(peak - higher)
        total = total * rescale + tl.sum(powers, 1)
        values = tl.load(v + places, keys[:, None] < length, 0)
        result = tl.dot(powers.to(values.dtype), values, result * rescale[:, None])
        peak = higher
    place = out + head + rows[:, None] * width + features
    tl.store(place, result / total[:, None], rows[:, None] < length)


@triton.jit
def softmax(x, y, n, size: tl.constexpr):
    places = tl.arange(0, size)
    row = tl.load(x + tl.program_id(0) * n + places, places < n, -float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + tl.program_id(0) * n + places, powers / tl.sum(powers), places < n)


@triton.jit
def layer_norm(x, gain, y, n, size: tl.constexpr):
    places = tl.arange(0, size)
    row = tl.load(x + tl.program_id(0) * n + places, places < n, 0)
    centred = tl.where(places < n, row - tl.sum(row) / n, 0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / n + 1e-5)
    tl.store(
        y + tl.program_id(0) * n + places, scaled * tl.load(gain + places, places < n), places < n
    )


@triton.jit
def transpose(x, y, m, n, tile: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    inside = (rows < m) & (columns < n)
    tl.store(y + columns * m + rows, tl.load(x + rows * n + columns, inside), inside)


@triton.jit
def functions(x, y, n, size: tl.constexpr):
    places = tl.program_id(0) * size + tl.arange(0, size)
    each = tl.load(x + places, places < n)
    tl.store(y + places, tl.erf(each), places < n)
    tl.store(y + n + places, tl.sin(each * 1048576), places < n)
    tl.store(y + 2 * n + places, tl.log(tl.abs(each)), places < n)
    tl.store(y + 3 * n + places, libdevice.tanh(each), places < n)
    tl.store(y + 4 * n + places, libdevice.pow(tl.abs(each), each), places < n)


@triton.jit
def atomic_total(x, total, n, size: tl.constexpr):
    places = tl.program_id(0) * size + tl.arange(0, size)
    tl.atomic_add(total, tl.sum(tl.load(x + places, places < n, 0)), sem="relaxed")


@triton.jit
def histogram(x, counts, n, size: tl.constexpr):
    places = tl.program_id(0) * size + tl.arange(0, size)
    tl.atomic_add(counts + tl.load(x + places, places < n, 0), 1, places < n, sem="relaxed")


@triton.jit
def row_searches(x, sums, best, ordered, size: tl.constexpr):
    places = tl.program_id(0) * size + tl.arange(0, size)
    row = tl.load(x + places)
    tl.store(sums + places, tl.cumsum(row))
    tl.store(best + tl.program_id(0), tl.argmax(row, 0))
    tl.store(ordered + places, tl.sort(row))


@triton.jit
def gather(table, picks, y, width, size: tl.constexpr):
    places = tl.arange(0, size)
    row = tl.load(table + tl.load(picks + tl.program_id(0)) * width + places, places < width)
    tl.store(y + tl.program_id(0) * width + places, row, places < width)


@triton.jit
def scale_and_add(x, y, z, n, size: tl.constexpr):
    places = tl.program_id(0) * size + tl.arange(0, size)
    left = tl.load(x + places, places < n)
    tl.store(z + places, tl.maximum(left + left, tl.load(y + places, places < n)), places < n)


def run_product(a, b, turned="", precision="ieee", tile=64, step=32, **options):
    (m, k), n = a.shape, b.shape[1]
    stored = [a.T.copy() if turned == "a" else a, b.T.copy() if turned == "b" else b]
    result = Output((m, n), np.int32 if a.dtype == np.int8 else np.float32)
    constants = {"tile": tile, "step": step, "turned": turned, "precision": precision}
    blocks = [triton.cdiv(m, tile), triton.cdiv(n, tile)]
    return run(product, blocks, [*stored, result, m, n, k], constants, **options)


def run_attention(q, k, v, causal=False):
    heads, length, width = q.shape
    arguments = [q, k, v, Output(q.shape), length, width**-0.5]
    constants = {"width": width, "tile": 64, "causal": causal}
    return run(attention, [triton.cdiv(length, 64), heads], arguments, constants)


class Products(unittest.TestCase):
    """Small whole numbers make every sum exact, so one misplaced element shows."""

    def expect(self, dtype, sizes=(80, 96, 112), on_tensor_cores=True, **options):
        m, n, k = sizes
        a, b = whole(m, k, least=-8, most=8), whole(k, n, least=-8, most=8)
        (c,), counts = run_product(a.astype(dtype), b.astype(dtype), **options)
        np.testing.assert_array_equal(c, a.astype(int) @ b.astype(int))
        self.assertEqual(counts["tensor_instructions"] > 0, on_tensor_cores)

    def test_f16(self):
        self.expect(np.float16)

    def test_f16_with_the_left_transposed(self):
        self.expect(np.float16, turned="a")

    def test_f16_with_the_right_transposed(self):
        self.expect(np.float16, turned="b")

    def test_f16_at_odd_sizes(self):
        self.expect(np.float16, (67, 45, 77))

    def test_f16_in_large_tiles_and_four_stages(self):
        self.expect(np.float16, (144, 128, 320), tile=128, step=64, warps=8, stages=4)

    def test_f16_on_one_warp(self):
        self.expect(np.float16, (32, 48, 64), tile=16, step=16, warps=1, stages=1)

    def test_bf16(self):
        self.expect(ml_dtypes.bfloat16)

    def test_i8(self):
        self.expect(np.int8)

    def test_i8_with_the_right_transposed(self):
        self.expect(np.int8, turned="b", step=64)

    def test_tf32(self):
        self.expect(np.float32, precision="tf32")

    def test_f32(self):
        self.expect(np.float32, on_tensor_cores=False)

    def test_three_products_of_tf32_come_close_to_f32(self):
        a, b = normal(48, 64), normal(64, 32)
        (c,), _ = run_product(a, b, precision="tf32x3")
        np.testing.assert_allclose(c, a.astype(float) @ b, atol=3e-5)


class Attention(unittest.TestCase):
    def expect(self, dtype, length, width, tolerance, causal=False):
        q, k, v = normal(3, 2, length, width, dtype=dtype)
        scores = q.astype(float) @ k.astype(float).mT * width**-0.5
        if causal:
            scores = np.where(np.tri(length), scores, -np.inf)
        (out,), _ = run_attention(q, k, v, causal)
        np.testing.assert_allclose(out, softmax_of(scores) @ v.astype(float), atol=tolerance)

    def test_f16(self):
        self.expect(np.float16, 150, 64, 1e-3)

    def test_causal(self):
        self.expect(np.float16, 128, 32, 1e-3, causal=True)

    def test_bf16(self):
        self.expect(ml_dtypes.bfloat16, 100, 32, 1e-2)


class Rows(unittest.TestCase):
    def test_softmax(self):
        x = normal(5, 781)
        (y,), _ = run(softmax, [5], [x, Output(x.shape), 781], {"size": 1024})
        np.testing.assert_allclose(y, softmax_of(x.astype(float)), rtol=2e-6)

    def test_softmax_of_f16(self):
        x = normal(3, 2000, dtype=np.float16)
        (y,), _ = run(softmax, [3], [x, Output(x.shape, np.float16), 2000], {"size": 2048}, warps=8)
        np.testing.assert_allclose(y, softmax_of(x.astype(float)), rtol=1e-3, atol=1e-7)

    def test_layer_norm(self):
        x, gain = normal(4, 300), normal(300)
        (y,), _ = run(layer_norm, [4], [x, gain, Output(x.shape), 300], {"size": 512})
        spread = np.sqrt(x.var(1, keepdims=True) + 1e-5)
        np.testing.assert_allclose(y, (x - x.mean(1, keepdims=True)) / spread * gain, atol=2e-6)

    def test_running_sum_search_and_sort(self):
        x = whole(3, 256, least=-999, most=999, dtype=np.int32)
        results = [Output(shape, np.int32) for shape in (x.shape, (3,), x.shape)]
        (sums, best, ordered), _ = run(row_searches, [3], [x, *results], {"size": 256})
        np.testing.assert_array_equal(sums, x.cumsum(1))
        np.testing.assert_array_equal(best, x.argmax(1))
        np.testing.assert_array_equal(ordered, np.sort(x))

    def test_gather(self):
        table, picks = normal(50, 48), whole(9, least=0, most=49, dtype=np.int64)
        (y,), _ = run(gather, [9], [table, picks, Output((9, 48)), 48], {"size": 64})
        np.testing.assert_array_equal(y, table[picks])


class Elements(unittest.TestCase):
    def expect_transpose(self, x):
        m, n = x.shape
        blocks = [triton.cdiv(m, 32), triton.cdiv(n, 32)]
        (y,), _ = run(transpose, blocks, [x, Output((n, m), x.dtype), m, n], {"tile": 32})
        np.testing.assert_array_equal(y, x.T)

    def test_transpose(self):
        self.expect_transpose(normal(48, 80))

    def test_transpose_of_bytes(self):
        self.expect_transpose(whole(64, 112))

    def expect_functions(self, dtype, tolerance):
        x = normal(200, dtype=dtype)
        (y,), _ = run(functions, [2], [x, Output((5, 200), dtype), 200], {"size": 128})
        x = x.astype(float)
        erf = [math.erf(each) for each in x]
        expected = [erf, np.sin(x * 2**20), np.log(abs(x)), np.tanh(x), abs(x) ** x]
        np.testing.assert_allclose(y, expected, rtol=tolerance, atol=tolerance)

    def test_functions_of_f32(self):
        self.expect_functions(np.float32, 5e-7)

    def test_functions_of_f64(self):
        self.expect_functions(np.float64, 1e-15)

    def test_pairs_of_f16(self):
        x, y = normal(2, 1008, dtype=np.float16)
        arguments = [x, y, Output(x.shape, np.float16), 1008]
        (z,), _ = run(scale_and_add, [1], arguments, {"size": 1024})
        np.testing.assert_array_equal(z, np.maximum(x + x, y))


class Atomics(unittest.TestCase):
    def test_sum(self):
        x = whole(3000).astype(np.float32)
        arguments = [x, Updated(np.zeros(1, np.float32)), 3000]
        (total,), _ = run(atomic_total, [12], arguments, {"size": 256})
        self.assertEqual(total[0], x.sum())

    def test_histogram(self):
        x = whole(1000, least=0, most=19, dtype=np.int32)
        arguments = [x, Updated(np.zeros(20, np.int32)), 1000]
        (counts,), _ = run(histogram, [4], arguments, {"size": 256})
        np.testing.assert_array_equal(counts, np.bincount(x))


class Damage(unittest.TestCase):
    """The interpreter must object when a line that matters is taken out of Triton's product."""

    def expect(self, removed, complaint):
        a = whole(64, 256).astype(np.float16)
        arguments = [a, a.T.copy(), Output((64, 64)), 64, 64, 256]
        constants = {"tile": 64, "step": 32, "turned": "", "precision": "ieee"}
        kernel = compiled(product, arguments, constants)
        lines = [line for line in kernel.ptx.splitlines() if removed not in line]
        damaged = Kernel("\n".join(lines), kernel.entry, kernel.threads, kernel.shared_bytes)
        with self.assertRaisesRegex(KernelFaultError, complaint):
            damaged.run([1], *arguments, 0, 0)

    def test_no_wait_for_a_copy(self):
        self.expect("cp.async.wait_group", "copy")

    def test_no_barrier(self):
        self.expect("bar.sync", "no barrier between|copy")
