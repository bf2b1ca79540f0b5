// What this machine can do at most: f32 multiply-adds in registers, and reads from main memory.
// Prints JSON.
//
//   bench-peak THREADS
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>

#include "runtime/raw_array.h"
#include "runtime/thread_pool.h"

namespace tilesmith {
namespace {

#ifdef __AVX512F__
constexpr int64_t vector_bytes = 64;
#elifdef __AVX__
constexpr int64_t vector_bytes = 32;
#else
constexpr int64_t vector_bytes = 16;
#endif
using Vector [[gnu::vector_size(vector_bytes)]] = float;

/// Enough to fill the pipelines, and few enough for 16 registers.
constexpr int64_t chains = 14;
constexpr int64_t steps_a_piece = int64_t{1} << 15;
/// Far more than any cache holds.
constexpr int64_t memory_bytes = int64_t{1} << 30;
constexpr int64_t pieces = 256;

template <class Vectors>
void keep(const Vectors& vectors) {
  Vector sum = {};
  for (const Vector vector : vectors) sum += vector;
  [[maybe_unused]] const volatile Vector kept = sum;
}

void multiply_add(void* /*closure*/, int64_t begin, int64_t end, int64_t /*worker*/) {
#pragma clang fp contract(fast)
  const volatile float unknown = 0.5F;
  const Vector factor = Vector{} + unknown;
  std::array<Vector, chains> sums{};
  for (Vector& sum : sums) sum += unknown;
  for (int64_t step = begin * steps_a_piece; step < end * steps_a_piece; ++step) {
#pragma unroll
    for (int64_t chain = 0; chain < chains; ++chain) sums[chain] = (sums[chain] * factor) + factor;
  }
  keep(sums);
}

/// Prefetchers differ in how many streams they need to keep the memory busy.
template <int64_t Streams>
void read(void* closure, int64_t begin, int64_t end, int64_t /*worker*/) {
  constexpr int64_t piece = memory_bytes / pieces / vector_bytes;
  const Vector* vectors = static_cast<const Vector*>(closure) + (begin * piece);
  const int64_t length = (end - begin) * piece / Streams;
  std::array<Vector, Streams> sums{};
  for (int64_t i = 0; i < length; ++i) {
#pragma unroll
    for (int64_t stream = 0; stream < Streams; ++stream)
      sums[stream] += vectors[(stream * length) + i];
  }
  keep(sums);
}

double median_seconds(ThreadPool& pool, ThreadPool::Task task, void* closure) {
  std::array<double, 9> samples{};
  for (double& seconds : samples) {
    const auto start = std::chrono::steady_clock::now();
    pool.run(task, closure, pieces);
    seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void measure(int threads) {
  ThreadPool pool(threads);
  const Array memory = unfilled_bytes(memory_bytes);
  std::ranges::fill(memory.bytes(), std::byte{0x3f});
  double reading = 1e9;
  for (const ThreadPool::Task task : {read<1>, read<2>, read<4>, read<8>})
    reading = std::min(reading, median_seconds(pool, task, memory.bytes().data()));
  constexpr int64_t flop = 2 * vector_bytes / sizeof(float) * chains * steps_a_piece * pieces;
  fmt::print(R"({{"gflops": {:.1f}, "gb_per_s": {:.2f}}})"
             "\n",
             flop / median_seconds(pool, multiply_add, nullptr) / 1e9,
             memory_bytes / reading / 1e9);
}

}  // namespace
}  // namespace tilesmith

int main(int count, char** arguments) {
  const long threads = count == 2 ? std::strtol(arguments[1], nullptr, 10) : 0;
  if (threads < 1 || threads > tilesmith::max_workers) {
    fmt::print(stderr, "usage: bench-peak THREADS\n");
    return 2;
  }
  tilesmith::measure(static_cast<int>(threads));
}
