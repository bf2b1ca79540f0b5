#include "cli/tests/testing.h"

namespace tilesmith::cli {
namespace {

using SimplifyCommand = CommandTest;
using ProveCommand = CommandTest;

TEST_F(SimplifyCommand, PrintsTheResultAlone) {
  const Finished run =
      tilesmith({"simplify", "(4 * x + y) // 4", "--var", "x=-9:9", "--var", "y=0:3"});
  EXPECT_EQ(run.exit, 0);
  EXPECT_EQ(run.out, "x\n");
}

TEST_F(SimplifyCommand, ExplainsWhichRulesFired) {
  const Finished run = tilesmith({"simplify", "truncdiv(x, 4)", "--var", "x=0:9", "--explain"});
  EXPECT_EQ(run.out, "x // 4\n  rule trunc-div-is-floor: truncdiv(x, 4) -> x // 4\n");
}

TEST_F(SimplifyCommand, PointsAtBadInput) {
  const auto complaint = [&](const std::string& expression, const std::string& range) {
    const Finished run = tilesmith({"simplify", expression, "--var", range});
    EXPECT_EQ(run.exit, 2);
    return run.err.substr(0, run.err.find('\n'));
  };
  EXPECT_EQ(complaint("x + y", "x=0:9"), "expression:1:5: error: the variable y is unbound");
  EXPECT_EQ(complaint("x", "x=3:2"), "--var:1:3: error: the range 3:2 is empty");
  EXPECT_EQ(complaint("8 // x", "x=-2:2"),
            "expression:1:3: error: 8 // x divides by zero at x = 0");
  EXPECT_EQ(complaint("9223372036854775807 + 1", "x=0:9"),
            "expression:1:21: error: 9223372036854775807 + 1 overflows 64 bits");
  EXPECT_TRUE(complaint("x +", "x=0:9").starts_with("expression:1:4: error: expected"));
}

TEST_F(ProveCommand, ShowsATableAndACounterexample) {
  const Finished run = tilesmith({"prove", "--rule", "negate [floor]: div(-x, c1) -> -div(x, c1)"});
  EXPECT_EQ(run.exit, 1);
  EXPECT_EQ(run.out,
            "rule    floor    trunc    euclid\n"
            "negate  refuted  -        -\n\n"
            "--rule:1: negate: refuted in floor mode at c1 = 2, x = 1: -1 becomes 0\n"
            "--rule:1: negate: also holds in trunc mode, which it does not claim\n"
            "0 of 1 claims proved, 1 refuted, 0 unknown\n");
}

TEST_F(ProveCommand, ChecksOneModeIfAsked) {
  write("a.rules", "format 1\nnegate: div(-x, c1) -> -div(x, c1)\n");
  EXPECT_EQ(tilesmith({"prove", "a.rules", "--mode", "trunc"}).exit, 0);
  EXPECT_EQ(tilesmith({"prove", "a.rules"}).exit, 1);
}

TEST_F(ProveCommand, PointsAtAMalformedRule) {
  write("a.rules", "fine: x + 0 -> x\nloose: x * 0 -> y\n");
  const Finished run = tilesmith({"prove", "a.rules"});
  EXPECT_EQ(run.exit, 2);
  EXPECT_TRUE(run.err.starts_with("a.rules:2:17: error: `y` is not bound by the left side"));
}

}  // namespace
}  // namespace tilesmith::cli
