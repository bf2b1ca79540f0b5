#include "oracle/check/tuning_judge.h"

#include <gtest/gtest.h>

#include "driver/compile.h"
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
  EXPECT_TRUE(straying("A[i] * 2.0 + f32(i // 8)").value_or("").contains("B[8] "));
}

TEST(TuningJudge, ObjectsToAKernelThatIsWrongOnOneElement) {
  const auto kernel_of = [](const Workload& workload) {
    return accepted(compile(workload, {})).kernel;
  };
  const std::string start = "input A: f32[99, 70]\noutput B[i<99]: f32 = sum(k<70; ";
  const Workload task = parse_case(start + "A[i, k])").workload;
  const auto judge = reference_judges()(task, std::nullopt);
  EXPECT_FALSE(judge->objection(kernel_of(task), {}, {}));
  const Workload short_of_a_term =
      parse_case(start + "select(i != 41 or k != 5, A[i, k], 0.0))").workload;
  EXPECT_TRUE(
      judge->objection(kernel_of(short_of_a_term), {}, {}).value().message.starts_with("B[41] is"));
}

}  // namespace
}  // namespace tilesmith::oracle
