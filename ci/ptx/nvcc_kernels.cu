// Kernels whose PTX comes from NVIDIA's libraries and compiler. nvcc_test.py runs them.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cub/cub.cuh>

namespace wmma = nvcuda::wmma;

constexpr int threads = 128;
constexpr int items = 4;

/// One warp for each tile of C, which is row-major.
template <int m, int n, int k, class Fragment, class Layout, class In, class Out>
__device__ void product(const In* a, const In* b, Out* c, int columns, int terms) {
  constexpr bool by_columns = cuda::std::is_same_v<Layout, wmma::col_major>;
  wmma::fragment<wmma::matrix_a, m, n, k, Fragment, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, m, n, k, Fragment, Layout> right;
  wmma::fragment<wmma::accumulator, m, n, k, Out> total;
  wmma::fill_fragment(total, 0);
  const int row = blockIdx.x * m;
  const int column = blockIdx.y * n;
  for (int term = 0; term < terms; term += k) {
    wmma::load_matrix_sync(left, a + row * terms + term, terms);
    wmma::load_matrix_sync(right, b + (by_columns ? column * terms + term : term * columns + column),
                           by_columns ? terms : columns);
    wmma::mma_sync(total, left, right, total);
  }
  for (int i = 0; i < total.num_elements; ++i) total.x[i] += total.x[i];
  wmma::store_matrix_sync(c + row * columns + column, total, columns, wmma::mem_row_major);
}

#define PRODUCT(name, m, n, k, Fragment, layout, In, Out)                               \
  extern "C" __global__ void name(const In* a, const In* b, Out* c, int columns, int terms) { \
    product<m, n, k, Fragment, wmma::layout>(a, b, c, columns, terms);                  \
  }

PRODUCT(wmma_f16, 16, 16, 16, half, row_major, half, float)
PRODUCT(wmma_f16_sums, 16, 16, 16, half, col_major, half, half)
PRODUCT(wmma_tall, 32, 8, 16, half, col_major, half, float)
PRODUCT(wmma_bf16, 8, 32, 16, nv_bfloat16, row_major, nv_bfloat16, float)
PRODUCT(wmma_i8, 16, 16, 16, signed char, col_major, signed char, int)
PRODUCT(wmma_tf32, 16, 16, 8, wmma::precision::tf32, row_major, float, float)

/// Each block has a row of `threads * items` elements, of which each thread takes a run.
template <class T, class Work>
__device__ void on_row(const T* x, T* y, Work work) {
  using Load = cub::BlockLoad<T, threads, items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Store = cub::BlockStore<T, threads, items, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Store::TempStorage store;
  } room;
  T own[items];
  Load(room.load).Load(x + blockIdx.x * threads * items, own);
  __syncthreads();
  work(own);
  Store(room.store).Store(y + blockIdx.x * threads * items, own);
}

template <cub::BlockScanAlgorithm algorithm, class T>
__device__ void scan(const T* x, T* y) {
  on_row(x, y, [](T(&own)[items]) {
    using Scan = cub::BlockScan<T, threads, algorithm>;
    __shared__ typename Scan::TempStorage room;
    Scan(room).InclusiveSum(own, own);
  });
}

extern "C" __global__ void raking_scan(const int* x, int* y) {
  scan<cub::BLOCK_SCAN_RAKING>(x, y);
}

extern "C" __global__ void warp_scans(const double* x, double* y) {
  scan<cub::BLOCK_SCAN_WARP_SCANS>(x, y);
}

extern "C" __global__ void radix_sort(const float* x, float* y) {
  on_row(x, y, [](float (&own)[items]) {
    using Sort = cub::BlockRadixSort<float, threads, items>;
    __shared__ Sort::TempStorage room;
    Sort(room).Sort(own);
  });
}

extern "C" __global__ void differences(const short* x, short* y) {
  on_row(x, y, [](short (&own)[items]) {
    using Difference = cub::BlockAdjacentDifference<short, threads>;
    __shared__ Difference::TempStorage room;
    Difference(room).SubtractLeft(own, own, cuda::std::minus<>());
  });
}

extern "C" __global__ void block_sum(const float* x, float* y, int count) {
  using Reduce = cub::BlockReduce<float, threads>;
  __shared__ Reduce::TempStorage room;
  const float own = threadIdx.x < count ? x[blockIdx.x * count + threadIdx.x] : 0;
  const float total = Reduce(room).Sum(own, count);
  if (threadIdx.x == 0) y[blockIdx.x] = total;
}

extern "C" __global__ void block_histogram(const int* x, int* counts) {
  using Histogram = cub::BlockHistogram<int, threads, items, 64, cub::BLOCK_HISTO_ATOMIC>;
  __shared__ Histogram::TempStorage room;
  __shared__ int bins[64];
  int own[items];
  cub::LoadDirectStriped<threads>(threadIdx.x, x + blockIdx.x * threads * items, own);
  Histogram(room).Histogram(own, bins);
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(counts + threadIdx.x, bins[threadIdx.x]);
}

/// For each 8 elements, their greatest, and a bit for each that is odd.
extern "C" __global__ void tiles_of_a_warp(const int* x, int* y) {
  namespace groups = cooperative_groups;
  const auto tile = groups::tiled_partition<8>(groups::this_thread_block());
  const int greatest = groups::reduce(tile, x[threadIdx.x], groups::greater<int>());
  const int odd = tile.ballot(x[threadIdx.x] & 1);
  if (tile.thread_rank() < 2) y[threadIdx.x / 8 * 2 + tile.thread_rank()] = tile.thread_rank() == 0 ? greatest : odd;
}

/// Reverses each row, while the next is on its way.
extern "C" __global__ void pipelined_reversal(const float* x, float* y, int rows) {
  __shared__ float stages[2][threads];
  const auto fetch = [&](int row) {
    if (row < rows)
      __pipeline_memcpy_async(&stages[row % 2][threadIdx.x], x + row * threads + threadIdx.x, 4);
    __pipeline_commit();
  };
  fetch(0);
  for (int row = 0; row < rows; ++row) {
    fetch(row + 1);
    __pipeline_wait_prior(1);
    __syncthreads();
    y[row * threads + threadIdx.x] = stages[row % 2][threads - 1 - threadIdx.x];
    __syncthreads();
  }
}
