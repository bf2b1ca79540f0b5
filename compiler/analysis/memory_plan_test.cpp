#include "analysis/memory_plan.h"

#include <gtest/gtest.h>

#include <random>

namespace tilesmith {
namespace {

TEST(MemoryPlan, AChainNeedsTwoBuffers) {
  std::vector<Lifetime> chain(10);
  for (size_t call = 0; call < chain.size(); ++call) chain[call] = {1000, call, call + 1};
  EXPECT_EQ(plan_memory(chain, 64).bytes, 2 * 1024);
}

TEST(MemoryPlan, TensorsThatLiveTogetherNeverOverlap) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::minstd_rand random(seed);
    std::vector<Lifetime> lifetimes(20);
    for (auto& [bytes, first, last] : lifetimes) {
      bytes = 1 + static_cast<int64_t>(random() % 500);
      first = random() % 12;
      last = first + (random() % 4);
    }
    const auto [offsets, total] = plan_memory(lifetimes, 64);
    for (size_t a = 0; a < lifetimes.size(); ++a) {
      ASSERT_EQ(offsets[a] % 64, 0);
      ASSERT_LE(offsets[a] + lifetimes[a].bytes, total);
      for (size_t b = 0; b < a; ++b) {
        ASSERT_TRUE(lifetimes[a].last < lifetimes[b].first ||
                    lifetimes[b].last < lifetimes[a].first ||
                    offsets[a] + lifetimes[a].bytes <= offsets[b] ||
                    offsets[b] + lifetimes[b].bytes <= offsets[a]);
      }
    }
  }
}

}  // namespace
}  // namespace tilesmith
