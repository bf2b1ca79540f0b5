#include "oracle/smt/prove.h"

#include <gtest/gtest.h>

namespace tilesmith::smt {
namespace {

/// The answers for floor, trunc and euclid, by their first letters.
std::string answers_for(const std::string& text) {
  Solver solver;
  std::string letters;
  for (const ModeResult& result :
       prove(solver, parse_rules({"test", text}).at(0), division_modes)) {
    letters += result.never_applies ? 'v' : to_string(result.answer).front();
  }
  return letters;
}

TEST(Prove, ProvesEveryShippedRuleInEveryModeThatItClaims) {
  Solver solver;
  for (const Rule& rule : RuleSet::shipped().rules()) {
    for (const ModeResult& result : prove(solver, rule, rule.modes)) {
      EXPECT_EQ(to_string(result.answer), "proved") << rule.name << " " << result.evidence;
      EXPECT_FALSE(result.never_applies) << rule.name;
    }
  }
}

TEST(Prove, TellsTheModesApart) {
  EXPECT_EQ(answers_for("div(x * c1 + y, c2) -> x * div(c1, c2) + div(y, c2)"
                        " if c2 > 0 and mod(c1, c2) == 0"),
            "prp");
  EXPECT_EQ(answers_for("mod(x + c1, c2) -> mod(x, c2) if c2 > 0 and mod(c1, c2) == 0"), "prp");
  EXPECT_EQ(answers_for("mod(x, c1) >= 0 -> true"), "rrp");
  EXPECT_EQ(answers_for("div(-x, c1) -> -div(x, c1)"), "rpr");
  EXPECT_EQ(answers_for("div(div(x, c1), c2) -> div(x, c1 * c2)"), "rpr");
}

TEST(Prove, RefutesARightSideThatDividesByZero) {
  EXPECT_EQ(answers_for("x * c1 -> div(x * c1 * c1, c1)"), "rrr");
  EXPECT_EQ(answers_for("x * c1 -> div(x * c1 * c1, c1) if c1 != 0"), "ppp");
}

TEST(Prove, RefutesRulesThatHoldForAllSmallValues) {
  EXPECT_EQ(answers_for("div(x, 1000000000000) -> 0 if x >= 0"), "rrr");
  EXPECT_EQ(answers_for("div(x, c1) -> min(div(x, c1), 5000000000) if c1 > 0"), "rrr");
  EXPECT_EQ(answers_for("index(i32(x)) -> x"), "rrr");
}

TEST(Prove, TakesEachDataTypeAsItsOwnClaim) {
  EXPECT_EQ(answers_for("r: x + 1 > x -> true"), "ppp");
  EXPECT_EQ(answers_for("r for i64: x + 1 > x -> true"), "rrr");
  EXPECT_EQ(answers_for("r for u8: div(x * 2, 2) -> x"), "rrr");
  EXPECT_EQ(answers_for("r for i32: div(x, x) -> 1"), "rrr");
  EXPECT_EQ(answers_for("r for f32: x - x -> 0"), "rrr");
  EXPECT_EQ(answers_for("r for f16: x + 0 -> x"), "rrr");
  EXPECT_EQ(answers_for("r for bf16: x * 2 -> x + x"), "ppp");
}

TEST(Prove, ReportsAGuardThatNeverHolds) {
  EXPECT_EQ(answers_for("div(x, c1) -> 7 if c1 > 0 and mod(x, c1) < 0"), "vrv");
  EXPECT_EQ(answers_for("min(x, c1) -> x if x < c1 and c1 > 1000000"), "ppp");
}

TEST(Prove, UsesALemmaOnceItIsProved) {
  EXPECT_EQ(answers_for("(x * x + x) % 2 -> 0 by lemma x % 2 * (x % 2) == x % 2"), "ppp");
}

TEST(Prove, DoesNotTakeAHintOnTrust) {
  EXPECT_EQ(answers_for("min(x, 99999) -> x by lemma x < 0"), "rrr");
  EXPECT_EQ(answers_for("min(x, 99999) -> x by cases x < 0, cases 1 // 0 == 1"), "rrr");
}

}  // namespace
}  // namespace tilesmith::smt
