#include "oracle/check/tuning_judge.h"

#include <gtest/gtest.h>

#include "ir/text/parse.h"

namespace tilesmith::oracle {
namespace {

TEST(TuningJudge, ARewritingMayRoundDifferentlyButNotStray) {
  const auto doubling = [](const std::string& value) {
    return parse_case("input A: f32[9]\noutput B[i<9]: f32 = " + value).workload;
  };
  const auto straying = [&](const std::string& value) {
    return reference_judges()(doubling(value), doubling("A[i] * 2.0"))->straying();
  };
  EXPECT_EQ(straying("A[i] / 3.0 * 6.0"), std::nullopt);
  EXPECT_TRUE(straying("A[i] * 2.0 + f32(i // 8)").value_or("").starts_with("B[8] is"));
}

}  // namespace
}  // namespace tilesmith::oracle
