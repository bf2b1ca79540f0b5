#include <gtest/gtest.h>

#include <algorithm>

#include "autoschedule/autoschedule.h"
#include "lower/lower.h"
#include "lower/walk.h"
#include "schedule/testing.h"

namespace tilesmith {
namespace {

Refusable<Kernel> lowered_for(const std::string& target, const std::string& workload,
                              std::string steps) {
  std::ranges::replace(steps, ';', '\n');
  return lower(scheduled("target " + target + "\n" + workload, steps).program(), {.verify = true});
}

Kernel by_default(const std::string& target, const std::string& workload) {
  const Schedule schedule = default_schedule(valid_case(workload).workload,
                                             {.target = parse_target(target), .verify = true});
  return lower(schedule.program(), {.verify = true}).value();
}

struct Census {
  std::vector<Launch> launches;
  int barriers = 0;
  int shuffles = 0;
  int vector_copies = 0;

  explicit Census(Kernel kernel) {
    for_each_launch(kernel, [&](Launch& launch) { launches.push_back(launch); });
    for_each_statement(kernel.body, [&](Statement& statement) {
      barriers += std::holds_alternative<Barrier>(statement) ? 1 : 0;
      const auto* store = std::get_if<Store>(&statement);
      shuffles += store != nullptr && store->shuffle != 0 ? 1 : 0;
      vector_copies += store != nullptr && store->lanes > 1 ? 1 : 0;
    });
  }
};

constexpr const char* mirror = R"(
input A: f32[4, 32]
let B[r<4, i<32]: f32 = A[r, i] * 2.0
output C[r<4, i<32]: f32 = B[r, 31 - i])";
constexpr const char* window = R"(
input A: f32[34]
let B[i<34]: f32 = A[i] * 2.0
output C[i<32]: f32 = B[i] + B[i + 2])";
constexpr const char* rows = R"(
input A: f32[6, 640]
output S[i<6]: f32 = sum(k<640; A[i, k]))";
constexpr const char* product = R"(
input A: f32[128, 64]
input B: f32[64, 128]
output C[i<128, j<128]: f32 = sum(k<64; A[i, k] * B[k, j]))";
constexpr const char* long_sum = R"(
input A: f32[2, 20000]
let B[r<2, i<20000]: f32 = A[r, i] * 2.0
output C[r<2]: f32 = sum(k<20000; B[r, k]))";

struct LoweringRefusal {
  const char* check;
  const char* target;
  const char* workload;
  const char* steps;
  const char* numbers = "";
};

// clang-format off
constexpr auto lowering_refusals = std::to_array<LoweringRefusal>({
    {"launch.scope", "cuda", mirror, "set_scope(B, shared)"},
    {"launch.nested_axis", "cuda", mirror, "r, i = loops(C); bind(r, threadIdx.x); bind(i, threadIdx.x)"},
    {"launch.shared_overlap", "cuda", window, "i = loops(C); compute_at(B, i); set_scope(B, shared); bind(i, threadIdx.x)"},
    {"launch.foreign_local", "cuda", mirror, "r, i = loops(C); bind(i, threadIdx.x); compute_at(B, r); _, _, t = loops(B); bind(t, threadIdx.x); set_scope(B, local)"},
    {"launch.foreign_block", "opencl", mirror, "r, i = loops(C); bind(i, blockIdx.x); compute_at(B, r); _, _, t = loops(B); bind(t, blockIdx.x)"},
    {"limit.threads", "cuda", product, "i, j, _ = loops(C); bind(i, threadIdx.y); bind(j, threadIdx.x)", "16384 threads a block, but cuda has 1024"},
    {"limit.threads", "opencl:mali", rows, "_, k = loops(S); bind(k, threadIdx.x)", "640 threads along threadIdx.x, but opencl:mali has 256"},
    {"limit.grid", "cuda", "output B[i<70000]: i8 = i8(i)", "i = loops(B); bind(i, blockIdx.y)", "70000 blocks along blockIdx.y, but cuda has 65535"},
    {"limit.shared_memory", "cuda", long_sum, "r, _ = loops(C); compute_at(B, r); set_scope(B, shared)", "80000 bytes of shared memory a block, but cuda has 49152"},
    {"limit.registers", "cuda:sm_87", long_sum, "r, _ = loops(C); compute_at(B, r); set_scope(B, local)", "needs 20000 registers"},
    {"limit.type", "opencl:mali", "output B[i<4]: f64 = f64(i)", "", "f64, which opencl:mali lacks"},
});
// clang-format on

TEST(GpuLowering, EachCaseFailsItsCheck) {
  for (const auto& [check, target, workload, steps, numbers] : lowering_refusals) {
    SCOPED_TRACE(steps);
    const auto kernel = lowered_for(target, workload, steps);
    ASSERT_FALSE(kernel);
    EXPECT_EQ(kernel.error().check, check);
    EXPECT_TRUE(kernel.error().reason.contains(numbers)) << kernel.error().reason;
  }
}

TEST(GpuLowering, EveryCheckHasACase) {
  for (const Check& check : lowering_checks())
    EXPECT_GT(std::ranges::count(lowering_refusals, check.name, &LoweringRefusal::check), 0)
        << check.name;
}

TEST(GpuLowering, ATargetThatCannotStoreF16RefusesIt) {
  Target target = parse_target("opencl");
  target.limits.f16 = false;
  const Schedule schedule =
      default_schedule(valid_case("output B[i<4]: f16 = f16(i)").workload, {.target = target});
  EXPECT_TRUE(lower(schedule.program()).error().reason.contains("f16, which opencl lacks"));
}

TEST(GpuLowering, ANamedTargetHasItsOwnSharedMemory) {
  EXPECT_TRUE(lowered_for("cuda:sm_87", long_sum,
                          "r, _ = loops(C); compute_at(B, r); set_scope(B, shared)"));
}

TEST(GpuLowering, ALargeLocalTensorGoesToGlobalMemoryWhereRegistersHaveNoLimit) {
  const auto kernel =
      lowered_for("cuda", long_sum, "r, _ = loops(C); compute_at(B, r); set_scope(B, local)");
  EXPECT_EQ(kernel.value().workspace.common, 2 * 80000);
}

TEST(GpuLowering, AnUnboundNestGetsBlocksAndThreads) {
  const Census census(lowered_for("opencl", product, "").value());
  EXPECT_EQ(census.launches.at(0).grid.blocks(), 64);
  EXPECT_EQ(census.launches.at(0).grid.threads(), 256);
}

TEST(GpuLowering, SoDoesOneWhoseReductionIsOutermost) {
  const Census census(lowered_for("cuda", product, "i, j, k = loops(C); reorder(k, i, j)").value());
  EXPECT_EQ(census.launches.at(0).grid.blocks(), 64);
  EXPECT_EQ(census.barriers, 0);
}

TEST(GpuLowering, ShufflesAreUsedOnlyWhereRowsKeepToTheirWarps) {
  const auto reduced = [](const std::string& target, int threads) {
    return Census(lowered_for(target, rows,
                              "i, k = loops(S); _, t = split(k, [_, " + std::to_string(threads) +
                                  "]); bind(i, threadIdx.y); bind(t, threadIdx.x)")
                      .value());
  };
  EXPECT_EQ(reduced("cuda", 32).shuffles, 5);
  EXPECT_EQ(reduced("cuda", 32).barriers, 0);
  EXPECT_EQ(reduced("cuda", 64).shuffles, 5);
  EXPECT_EQ(reduced("cuda", 64).barriers, 2);
  EXPECT_EQ(reduced("cuda", 20).shuffles, 0);
  EXPECT_EQ(reduced("opencl", 32).shuffles, 0);
}

TEST(GpuLowering, ThreadsThatKeepToTheirOwnElementsNeedNoBarrier) {
  const std::string steps =
      "r, i = loops(C); bind(i, threadIdx.x); compute_at(B, r); set_scope(B, shared); _, _, t = "
      "loops(B); "
      "bind(t, threadIdx.x); bind(r, blockIdx.x)";
  std::string straight = mirror;
  straight.replace(straight.find("31 - i"), 6, "i");
  EXPECT_EQ(Census(lowered_for("cuda", straight, steps).value()).barriers, 0);
  EXPECT_EQ(Census(lowered_for("cuda", mirror, steps).value()).barriers, 1);
}

TEST(GpuLowering, SharedTensorsThatAreNeverLiveTogetherShareBytes) {
  const Census census(lowered_for("cuda", R"(
    input A: f32[2, 64]
    let B[r<2, i<64]: f32 = A[r, i]
    let C[r<2, i<64]: f32 = B[r, 63 - i]
    let D[r<2, i<64]: f32 = C[r, 63 - i]
    output E[r<2, i<64]: f32 = D[r, 63 - i])",
                                  "r, i = loops(E); bind(r, blockIdx.x); bind(i, threadIdx.x);"
                                  "set_scope(D, shared); compute_at(D, r); cooperative_fetch(D, 1);"
                                  "set_scope(C, shared); compute_at(C, r); cooperative_fetch(C, 1);"
                                  "set_scope(B, shared); compute_at(B, r); cooperative_fetch(B, 1)")
                          .value());
  EXPECT_EQ(census.launches.at(0).shared_bytes, 2 * 256);
  EXPECT_EQ(census.barriers, 3);
}

TEST(DefaultGpuSchedule, TilesAProductThroughSharedMemory) {
  const Census census(by_default("cuda", product));
  ASSERT_EQ(census.launches.size(), 1U);
  EXPECT_EQ(census.launches[0].grid.threads(), 256);
  EXPECT_EQ(census.launches[0].shared_bytes, 2 * 64 * 32 * 4);
  EXPECT_EQ(census.barriers, 2);
  EXPECT_GT(census.vector_copies, 0);
}

TEST(DefaultGpuSchedule, TilesAConvolutionAndPadsWhileFetching) {
  const Census census(by_default("opencl:mali", R"(
    input X: f32[32, 14, 14]
    const W: f32[64, 32, 3, 3]
    let P[c<32, y<16, x<16]: f32 = select(y >= 1 and y < 15 and x >= 1 and x < 15, X[c, y - 1, x - 1], 0.0)
    let O[f<64, y<14, x<14]: f32 = sum(c<32, r<3, s<3; P[c, y + r, x + s] * W[f, c, r, s])
    output R[f<64, y<14, x<14]: f32 = max(O[f, y, x], 0.0))"));
  ASSERT_EQ(census.launches.size(), 1U);
  EXPECT_GT(census.launches[0].shared_bytes, 0);
  EXPECT_EQ(census.barriers, 2);
}

TEST(DefaultGpuSchedule, SpreadsALongReductionOverAWarp) {
  EXPECT_EQ(Census(by_default("cuda", rows)).shuffles, 5);
}

}  // namespace
}  // namespace tilesmith
