#include <gtest/gtest.h>

#include "ir/build.h"
#include "ir/text/parse.h"
#include "lower/walk.h"
#include "oracle/check/check.h"

namespace tilesmith::oracle {
namespace {

constexpr const char* shared_mirror = R"(
target cuda
input A: f32[2, 64]
let B[r<2, i<64]: f32 = A[r, i] * 2.0
output C[r<2, i<64]: f32 = B[r, 63 - i]
schedule
  r, i = loops(C)
  bind(r, blockIdx.x)
  bind(i, threadIdx.x)
  set_scope(B, shared)
  compute_at(B, r)
  cooperative_fetch(B, 4))";

constexpr const char* warp_sum = R"(
target cuda
input A: f32[32]
output S[]: f32 = sum(k<32; A[k])
schedule
  k = loops(S)
  bind(k, threadIdx.x))";

/// What the simulator says once `change` has been made to each statement after the pass.
Finding after_changing(const char* text, std::string_view pass,
                       const std::function<Block(Statement, const Grid&)>& change) {
  const auto corrupt = [&](std::string_view ended, Kernel& kernel) {
    if (ended != pass) return;
    for_each_launch(kernel, [&](Launch& launch) {
      replace_statements(launch.body, [&](Statement statement) {
        return change(std::move(statement), launch.grid);
      });
    });
  };
  return check(parse_case(text), {.lower = {.after_pass = corrupt}, .optimizations = {}})
      .finding.value();
}

TEST(Simulator, NamesBothThreadsAndTheElementOfARace) {
  const Finding finding =
      after_changing(shared_mirror, "place-barriers", [](Statement statement, const Grid&) {
        return std::holds_alternative<Barrier>(statement) ? Block()
                                                          : block_of(std::move(statement));
      });
  EXPECT_EQ(finding.signature(), "race:place-barriers");
  EXPECT_TRUE(finding.message.starts_with("B[0, ")) << finding.message;
  EXPECT_TRUE(finding.message.contains("is written by thread (")) << finding.message;
  EXPECT_TRUE(finding.message.contains("with no barrier between, read by thread ("))
      << finding.message;
}

TEST(Simulator, FindsARaceBetweenBlocks) {
  const Finding finding =
      after_changing(shared_mirror, "narrow", [](Statement statement, const Grid& grid) {
        auto* store = std::get_if<Store>(&statement);
        if (store != nullptr && store->tensor.str() == "C")
          store->indices = {grid[LoopKind::ThreadX].var};
        return block_of(std::move(statement));
      });
  EXPECT_EQ(finding.signature(), "race:narrow");
  EXPECT_TRUE(finding.message.contains("in the same launch")) << finding.message;
}

TEST(Simulator, FindsABarrierOrAShuffleThatOnlySomeThreadsReach) {
  const auto guard_waits = [](Statement statement, const Grid& grid) {
    const auto* store = std::get_if<Store>(&statement);
    const bool waits =
        std::holds_alternative<Barrier>(statement) || (store != nullptr && store->shuffle != 0);
    Block block = block_of(std::move(statement));
    return waits ? block_of(If{lt(grid[LoopKind::ThreadX].var, 20), std::move(block), {}}) : block;
  };
  for (const char* text : {shared_mirror, warp_sum})
    EXPECT_EQ(after_changing(text, "place-barriers", guard_waits).signature(),
              "divergence:place-barriers");
}

TEST(Simulator, FindsSharedMemoryThatNoThreadWrote) {
  const Finding finding =
      after_changing(shared_mirror, "compact", [](Statement statement, const Grid& grid) {
        const auto* store = std::get_if<Store>(&statement);
        const bool fills = store != nullptr && store->tensor.str() == "B";
        Block block = block_of(std::move(statement));
        return fills ? block_of(If{gt(grid[LoopKind::ThreadX].var, 0), std::move(block), {}})
                     : block;
      });
  EXPECT_EQ(finding.signature(), "unwritten-read:compact");
}

TEST(Simulator, FindsAVectorThatIsNotAligned) {
  const Finding finding =
      after_changing(shared_mirror, "copy-vectors", [](Statement statement, const Grid&) {
        auto* store = std::get_if<Store>(&statement);
        if (store != nullptr && store->lanes > 1 && store->value.tensor().str() == "A")
          store->value = with_operands(store->value, std::array{store->value.arena().index(2)});
        return block_of(std::move(statement));
      });
  EXPECT_EQ(finding.signature(), "misaligned:copy-vectors");
}

}  // namespace
}  // namespace tilesmith::oracle
