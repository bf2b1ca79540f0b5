"""What nvcc makes of WMMA, CUB and cooperative groups must give NumPy's results too."""

import functools
import subprocess
import unittest
from pathlib import Path

import ml_dtypes
import numpy as np
from launch import Kernel, Output, Updated

THREADS = 128
ROW = 4 * THREADS


@functools.cache
def ptx():
    source = Path(__file__).with_name("nvcc_kernels.cu")
    command = ["nvcc", "-std=c++17", "-arch=sm_80", "-ptx", "-o", "/dev/stdout", source]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def run(entry, blocks, *arguments, threads=THREADS):
    (result,), _ = Kernel(ptx(), entry, [threads]).run(blocks, *arguments)
    return result


def whole(*shape, least=-99, most=99):
    return np.random.default_rng(shape).integers(least, most, shape, np.int32, endpoint=True)


class Wmma(unittest.TestCase):
    def expect(self, entry, tile, operands, sums=np.float32, by_columns=False):
        a, b = whole(64, 48, least=-3, most=3), whole(48, 96, least=-3, most=3)
        stored = [a.astype(operands), (b.T.copy() if by_columns else b).astype(operands)]
        blocks = [64 // tile[0], 96 // tile[1]]
        c = run(entry, blocks, *stored, Output((64, 96), sums), 96, 48, threads=32)
        np.testing.assert_array_equal(c, 2 * a @ b)

    def test_f16(self):
        self.expect("wmma_f16", (16, 16), np.float16)

    def test_sums_in_f16(self):
        self.expect("wmma_f16_sums", (16, 16), np.float16, np.float16, by_columns=True)

    def test_tall_tiles(self):
        self.expect("wmma_tall", (32, 8), np.float16, by_columns=True)

    def test_bf16(self):
        self.expect("wmma_bf16", (8, 32), ml_dtypes.bfloat16)

    def test_i8(self):
        self.expect("wmma_i8", (16, 16), np.int8, np.int32, by_columns=True)

    def test_tf32(self):
        self.expect("wmma_tf32", (16, 16), np.float32)


class Cub(unittest.TestCase):
    def expect(self, entry, dtype, function):
        x = whole(3, ROW).astype(dtype)
        np.testing.assert_array_equal(run(entry, [3], x, Output(x.shape, dtype)), function(x))

    def test_raking_scan(self):
        self.expect("raking_scan", np.int32, lambda x: x.cumsum(1))

    def test_warp_scans(self):
        self.expect("warp_scans", np.float64, lambda x: x.cumsum(1))

    def test_radix_sort(self):
        self.expect("radix_sort", np.float32, np.sort)

    def test_differences(self):
        self.expect("differences", np.int16, lambda x: np.diff(x, prepend=0))

    def test_sum_of_part_of_a_block(self):
        x = whole(4, 77).astype(np.float32)
        np.testing.assert_array_equal(run("block_sum", [4], x, Output((4,)), 77), x.sum(1))

    def test_histogram(self):
        x = whole(2 * ROW, least=0, most=63)
        counts = run("block_histogram", [2], x, Updated(np.zeros(64, np.int32)))
        np.testing.assert_array_equal(counts, np.bincount(x, minlength=64))


class Cooperation(unittest.TestCase):
    def test_tiles_of_a_warp(self):
        x = whole(THREADS // 8, 8)
        y = run("tiles_of_a_warp", [1], x, Output((THREADS // 8, 2), np.int32))
        np.testing.assert_array_equal(y.T, [x.max(1), (x & 1) @ 2 ** np.arange(8)])

    def test_asynchronous_copies(self):
        x = whole(5, THREADS).astype(np.float32)
        np.testing.assert_array_equal(
            run("pipelined_reversal", [1], x, Output(x.shape), 5), x[:, ::-1]
        )
