#include "lower/lower.h"

#include <algorithm>

#include "lower/walk.h"
#include "schedule/testing.h"

namespace tilesmith {
namespace {

Kernel lowered(const std::string& workload, const std::string& steps) {
  return lower(scheduled(workload, steps).program(), {.verify = true}).value();
}

template <class T>
std::vector<T> all(Block block) {
  std::vector<T> found;
  for_each_statement(block, [&](Statement& statement) {
    if (const auto* wanted = std::get_if<T>(&statement)) found.push_back(*wanted);
  });
  return found;
}

constexpr const char* blur = R"(
input A: f32[10002]
let B[i<10002]: f32 = A[i] * 3.0
output C[i<10000]: f32 = B[i] + B[i + 2])";

TEST(Lower, ATileIsAllocatedItsOwnSize) {
  const Kernel kernel = lowered(blur, "i = loops(C)\nio, _ = split(i, [_, 8])\ncompute_at(B, io)");
  EXPECT_EQ(all<Allocate>(kernel.body).at(0).buffer.shape, Shape{10});
  EXPECT_EQ(kernel.workspace.total(2), 0);
}

TEST(Lower, AParallelLoopEndsWithItsSizeWhereTilesDoNotDivideTheCapacity) {
  const Kernel kernel =
      lowered(R"(
    size n = 0:1000
    input A: f32[4, n]
    output B[j<4, i<n]: f32 = A[j, i] * 2.0)",
              "j, i = loops(B)\nio, _ = split(i, [_, 6])\nf = fuse(j, io)\nparallel(f)");
  EXPECT_TRUE(all<For>(kernel.body).at(0).extent.has_sizes());
}

TEST(Lower, ALoopEndsWithItsSizeWhereItsFirstIterationIsPeeled) {
  const Kernel kernel = lowered(R"(
    size n = 1:1000000000
    input A: f32[40, n]
    output B[j<40, i<n]: f32 = select(i - j >= 0, A[j, i], 0.0))",
                                "j, i = loops(B)\n_, ii = split(i, [_, 4096])\nvectorize(ii)");
  for (const For& loop : all<For>(kernel.body))
    EXPECT_TRUE(loop.extent.has_sizes() || loop.extent.int_value() <= 4096) << loop.var.name();
}

TEST(Lower, LargeTilesGoToEachWorkersWorkspace) {
  const Kernel kernel =
      lowered(blur, "i = loops(C)\nio, _ = split(i, [_, 5000])\ncompute_at(B, io)\nparallel(io)");
  EXPECT_EQ(kernel.workspace.common, 0);
  EXPECT_EQ(kernel.workspace.per_worker, 20032);
}

TEST(Lower, BuffersThatAreNeverLiveTogetherShareMemory) {
  const Kernel kernel = lowered(R"(
    input A: f32[4096]
    let B[i<4096]: f32 = A[i]
    let C[i<4096]: f32 = B[i]
    let D[i<4096]: f32 = C[i]
    output E[i<4096]: f32 = D[i])",
                                "");
  EXPECT_EQ(kernel.workspace.common, 2 * 16384);
}

TEST(Lower, TailsArePeeledSoNoGuardIsLeft) {
  const Kernel kernel =
      lowered(blur, "i = loops(C)\nio, ii = split(i, [_, 7])\ncompute_at(B, io)\nvectorize(ii)");
  EXPECT_TRUE(all<If>(kernel.body).empty()) << to_string(kernel);
}

TEST(Lower, AParallelLoopBranchesOnceForEachTile) {
  const Kernel kernel =
      lowered(blur, "i = loops(C)\nio, _ = split(i, [_, 7])\ncompute_at(B, io)\nparallel(io)");
  const std::vector<If> branches = all<If>(kernel.body);
  ASSERT_FALSE(branches.empty());
  EXPECT_EQ(all<For>(branches[0].then).size(), 2U);
  EXPECT_TRUE(all<If>(branches[0].then).empty()) << to_string(kernel);
}

TEST(Lower, ATileAtEitherEdgeOrBothCarriesNoGuard) {
  const Kernel kernel = lowered("input A: f32[14, 28]\noutput C[i<14, j<28]: f32 = A[i, j]", R"(
    i, j = loops(C)
    io, ii = split(i, [_, 5])
    jo, vectors, lanes = split(j, [_, 2, 8])
    reorder(io, jo, ii, vectors, lanes)
    tiles = fuse(io, jo)
    parallel(tiles)
    unroll(ii)
    unroll(vectors)
    vectorize(lanes))");
  EXPECT_EQ(all<If>(kernel.body).size(), 3U) << to_string(kernel);
  const std::vector<For> loops = all<For>(kernel.body);
  EXPECT_EQ(std::ranges::count_if(loops, [](const For& loop) { return loop.extent.is(4); }), 5 + 4);
}

TEST(Lower, WhatDependsOnConstsAloneRunsInSetup) {
  const Kernel kernel = lowered(R"(
    input A: f32[8]
    const W: f32[8]
    let V[i<8]: f32 = sqrt(W[i])
    output B[i<8]: f32 = A[i] * V[i])",
                                "transform_layout(W, (i) -> [7 - i])");
  EXPECT_EQ(all<Store>(kernel.setup).size(), 2U);
  EXPECT_EQ(all<Store>(kernel.body).size(), 1U);
}

TEST(Lower, StridesAreAligned) {
  const Kernel kernel = lowered(
      "input A: i8[4, 16]\nlet B[i<4, j<16]: i8 = A[i, j]\noutput C[i<16, j<4]: i8 = B[j, i]",
      "storage_align(B, 0, 8, 1)");
  EXPECT_EQ(all<Allocate>(kernel.body).at(0).buffer.shape, Shape{68});
}

TEST(Lower, TheUnrollingHintTakesOnlyLoopsUnderItsLimit) {
  const Kernel kernel = lowered(
      blur,
      "i = loops(C)\nio, _ = split(i, [_, 4])\nannotate(io, pragma_auto_unroll_max_step, 16)");
  EXPECT_EQ(all<For>(kernel.body).size(), 2U);
  EXPECT_EQ(all<Store>(kernel.body).size(), 5U);
}

TEST(Lower, ADivisionIsComputedOnceAndOutsideInnerLoops) {
  const Kernel kernel = lowered(
      "input A: f32[6, 9]\noutput S[i<24]: f32 = sum(k<9; A[i // 4, k] * A[i // 4, 8 - k])", "");
  EXPECT_EQ(all<Assign>(kernel.body).size(), 1U);
  EXPECT_TRUE(all<Assign>(all<For>(kernel.body).back().body).empty());
}

TEST(Lower, TheVerifierNamesThePassThatBrokeTheKernel) {
  const auto drop_parameters = [](std::string_view pass, Kernel& kernel) {
    if (pass == "flatten") kernel.parameters.clear();
  };
  try {
    lower(scheduled(blur, "").program(), {.verify = true, .after_pass = drop_parameters}).value();
    FAIL();
  } catch (const InternalError& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with("flatten broke the program")) << error.what();
  }
}

TEST(Lower, TheVerifierHoldsALaunchToWhatItsThreadsCanAllocate) {
  const auto error_after = [](const std::function<void(Buffer&)>& change) -> std::string {
    const auto corrupt = [&](std::string_view pass, Kernel& kernel) {
      if (pass != "narrow") return;
      for_each_allocation(kernel.body, [&](Allocate& allocate) { change(allocate.buffer); });
    };
    const Schedule schedule =
        scheduled(std::string("target cuda:sm_87") + blur,
                  "i = loops(C)\nbind(i, blockIdx.x)\nset_scope(B, local)\ncompute_at(B, i)");
    try {
      lower(schedule.program(), {.verify = true, .after_pass = corrupt}).value();
      return "";
    } catch (const InternalError& error) {
      return error.what();
    }
  };
  EXPECT_EQ(error_after([](Buffer& buffer) { buffer.shape = {255}; }), "");
  EXPECT_TRUE(error_after([](Buffer& buffer) { buffer.shape = {256}; }).contains("cannot hold B"));
  EXPECT_TRUE(
      error_after([](Buffer& buffer) { buffer.scope = Scope::Global; }).contains("the global B"));
}

}  // namespace
}  // namespace tilesmith
