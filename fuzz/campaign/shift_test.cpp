#include "fuzz/campaign/shift.h"

#include <gtest/gtest.h>

namespace tilesmith::fuzz {
namespace {

TEST(PlanSlices, FillsEachJobAndGivesEachTargetItsShare) {
  using std::chrono::seconds;
  const FuzzTarget large{.share = 8};
  const FuzzTarget small{.share = 2};
  const auto jobs =
      plan_slices({.targets = {&large, &small}, .time = seconds(100), .cases = 1001, .jobs = 3});

  std::vector<Clock::duration> by_target(2);
  int64_t cases = 0;
  for (const std::vector<Slice>& slices : jobs) {
    Clock::duration busy{};
    for (const Slice& slice : slices) {
      busy += slice.time;
      by_target[slice.target] += slice.time;
      cases += slice.cases;
    }
    EXPECT_EQ(busy, seconds(100));
  }
  EXPECT_EQ(by_target, (std::vector<Clock::duration>{seconds(240), seconds(60)}));
  EXPECT_EQ(cases, 1001);
}

}  // namespace
}  // namespace tilesmith::fuzz
