#include <gtest/gtest.h>

#include "arith/rules/rules.h"
#include "arith/testing.h"

namespace tilesmith::arith {
namespace {

struct Simplification {
  const char* before;
  const char* ranges;
  const char* after;
};

void expect_results(std::initializer_list<Simplification> rows) {
  for (const auto& [before, ranges, after] : rows) {
    EXPECT_EQ(Scene(ranges).simplify(before), after) << before;
    EXPECT_EQ(Scene(ranges).simplify(after), after) << "simplified twice: " << before;
  }
}

TEST(Simplify, WritesSumsInNaturalOrder) {
  expect_results({
      {"ii + 4 * io", "io=0:9 ii=0:3", "io * 4 + ii"},
      {"1 + y - 2 + x", "x=0:9 y=0:9", "x + y - 1"},
      {"-(q - 7)", "q=0:9", "7 - q"},
      {"y - 3 * x", "x=0:9 y=0:9", "y - x * 3"},
      {"(2 * y) * (x * 3) - x * y * 6", "x=0:9 y=0:9", "0"},
      {"(x + 1) * y - x * y", "x=0:9 y=0:9", "y"},
      {"u * 64 + x", "u=0:0 x=0:9", "x"},
  });
}

TEST(Simplify, RecombinesQuotientsAndRemainders) {
  expect_results({
      {"(x // 8) * 8 + x % 8", "x=-40:40", "x"},
      {"truncdiv(x, 4) * 4 + truncmod(x, 4)", "x=-20:20", "x"},
      {"eucdiv(x, -4) * -4 + eucmod(x, -4)", "x=-20:20", "x"},
      {"x // 6 * 6 + x % 6 // 2 * 2 + x % 2", "x=0:99", "x"},
      {"truncdiv(x, 6) * 6 + truncdiv(truncmod(x, 6), 2) * 2 + truncmod(x, 2)", "x=-99:99", "x"},
      {"x % 32 // 8 * 8 + x % 8 - x % 32", "x=0:200", "0"},
      {"x // 32 * 1000 + x // 8 % 4 * 8 + x % 8", "x=0:200", "x // 32 * 1000 + x % 32"},
      {"x % 32 - x % 32 // 8 * 8", "x=0:200", "x % 8"},
      {"x - x // 8 * 8", "x=-50:50", "x % 8"},
      {"x // 2 - x // 16 * 8", "x=0:99", "x // 2 % 8"},
      {"(x - x % 8) // 8", "x=0:99", "x // 8"},
      {"x // y * y + z + x % y", "x=-9:9 y=1:5 z=0:9", "x + z"},
      {"(a * 9 + b) // 7 * 7 + (a * 9 + b) % 7", "a=0:9 b=0:8", "a * 9 + b"},
      {"x // 8 + x % 8 * 100", "x=0:99", "x % 8 * 100 + x // 8"},
  });
}

TEST(Simplify, ReducesDivisions) {
  expect_results({
      {"(4 * x + y) // 4", "x=-9:9 y=0:3", "x"},
      {"truncdiv(4 * x + y, 4)", "x=0:9 y=0:3", "x"},
      {"(16 * b + t) % 16", "b=-5:5 t=0:15", "t"},
      {"x // 4 // 8 - x // 32", "x=-99:99", "0"},
      {"(2 * x + 1) % 2", "x=-9:9", "1"},
      {"(5 * x + 7) % 4 - (x + 3) % 4", "x=-9:9", "0"},
      {"(7 - q) // 2", "q=0:15", "3 - q // 2"},
      {"(4 * x + y) % 8", "x=0:9 y=0:3", "x % 2 * 4 + y"},
      {"truncdiv(8 * y - 4 * x, 16) + truncdiv(x - 2 * y, 4)", "x=-9:9 y=-9:9", "0"},
      {"truncdiv(6 * x, 3)", "x=-9:9", "x * 2"},
      {"truncdiv(truncdiv(x, 4), 8) - truncdiv(x, 32)", "x=-99:99", "0"},
      {"(b*8 + t) % 16 // 4 * 4 + t % 4 - (b*8 + t) % 16", "b=0:1023 t=0:7", "0"},
      {"((b*128 + t) % 256 // 16 * 4 + 3) // 4 * 16 + ((b*128 + t) % 16 * 4 + 3) // 4 + 1"
       " - (b*128 + t) % 256",
       "b=0:63 t=0:127", "1"},
  });
}

TEST(Simplify, LeavesWhatOnlyLooksReducible) {
  expect_results({
      {"x % 10 // 4", "x=0:29", "x % 10 // 4"},
      {"truncmod(x - 6, 3)", "x=0:20", "truncmod(x - 6, 3)"},
      {"truncdiv(5 * x + y, 5)", "x=0:4 y=-4:4", "truncdiv(x * 5 + y, 5)"},
      {"f32(x) - f32(x)", "x=0:9", "f32(x) - f32(x)"},
  });
}

TEST(Simplify, DecidesAndNormalizesConditions) {
  expect_results({
      {"eucmod(x, -3) >= 0", "x=-9:9", "true"},
      {"io * 4 + ii < 12", "io=0:9 ii=0:3", "io < 3"},
      {"10 > io * 4 + ii", "io=0:9 ii=0:3", "io * 4 + ii < 10"},
      {"x // 4 >= 2", "x=0:99", "x >= 8"},
      {"not x + 1 > y + 1", "x=0:9 y=0:9", "x <= y"},
      {"2 * x == 2 * y + 1", "x=0:9 y=0:9", "false"},
      {"(x + 7) // 8 * 8 >= x", "x=0:99", "true"},
      {"min(x, y) <= max(y, z)", "x=0:9 y=0:9 z=0:9", "true"},
      {"x < 5 and x < 7", "x=0:9", "x < 5"},
      {"x < y or x >= y", "x=0:9 y=0:9", "true"},
  });
}

TEST(Simplify, UsesTheConditionOfASelect) {
  expect_results({
      {"select(x < 16, x, 99)", "x=0:15", "x"},
      {"min(x + 4, 64) - x", "x=0:60", "4"},
      {"select(x < 8, x // 8, x // 16)", "x=0:15", "0"},
      {"select(x % 4 == 0, x % 2, 0)", "x=0:15", "0"},
      {"select(x + y < 5, min(x + y, 5), 7)", "x=0:9 y=0:9", "select(x + y < 5, x + y, 7)"},
      {"select(x != 0, 8 // x, 0)", "x=-3:3", "select(x != 0, 8 // x, 0)"},
  });
}

TEST(Simplify, TriesEachCaseOfAChoice) {
  expect_results({
      {"min(x + 1, y + 3) - min(x, y + 2)", "x=0:9 y=0:9", "1"},
      {"min(x, y) + max(-x, -y)", "x=0:9 y=0:9", "0"},
      {"select(x < 4, 1, y) + select(x < 4, y, 1)", "x=0:9 y=0:9", "y + 1"},
      {"select(x == 3, 3, x)", "x=0:9", "x"},
      {"abs(x) >= x", "x=-9:9", "true"},
  });
}

TEST(Simplify, BringsInNoOverflow) {
  expect_results({
      {"(x - y) * 4611686018427387904", "x=5:6 y=5:6", "(x - y) * 4611686018427387904"},
      {"x + 9223372036854775807 + 1", "x=-9:-2", "x + 9223372036854775807 + 1"},
      {"x + 1 - x + y", "", "y + 1"},
  });
}

TEST(Simplify, FiresAnAddedRuleAndReportsIt) {
  std::vector<std::string> fired;
  Scene scene("x=0:3 y=0:6",
              {.rules = RuleSet::shipped().with(
                   "split [trunc]: div(x * c1 + y, c2) -> x * div(c1, c2) + div(y, c2)"
                   " if c2 > 0 and mod(c1, c2) == 0"),
               .on_rewrite = [&](std::string_view rule, Expr, Expr) { fired.emplace_back(rule); }});
  EXPECT_EQ(scene.simplify("truncdiv(4 * x + (y - 3), 2)"), "x * 2 + truncdiv(y - 3, 2)");
  EXPECT_EQ(fired, std::vector<std::string>{"split"});
}

TEST(Simplify, EndsUnderRulesThatDoNot) {
  const auto rules = RuleSet::shipped().with(
      "swap: min(x, y) -> -max(-x, -y)\n"
      "back: max(x, y) -> -min(-x, -y)\n"
      "grow: abs(x) -> abs(abs(x) + 1 - x) - 1");
  Scene scene("x=-9:9 y=-9:9", {.rules = rules});
  const std::string once = scene.simplify("min(x, y)");
  EXPECT_EQ(scene.simplify(once), once);
  EXPECT_TRUE(scene.analyzer.simplify(scene("abs(x)")));
}

}  // namespace
}  // namespace tilesmith::arith
