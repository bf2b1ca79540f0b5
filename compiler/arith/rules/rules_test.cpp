#include "arith/rules/rules.h"

#include <gtest/gtest.h>

#include "arith/testing.h"
#include "support/error.h"

namespace tilesmith::arith {
namespace {

std::string error_in_rules(const std::string& text) {
  try {
    parse_rules({"a.rules", text});
    return "";
  } catch (const InputError& error) {
    const std::string message = error.what();
    return message.substr(0, message.find('\n'));
  }
}

/// Simplifies under this rule alone.
std::string under_rule(const std::string& rule, const char* text, const char* ranges) {
  const auto rules = std::make_shared<const RuleSet>(parse_rules({"test", rule}));
  return Scene(ranges, {.rules = rules}).simplify(text);
}

TEST(Rules, MakeAClaimForEachModeAndType) {
  const std::vector<Rule> rules = parse_rules(
      {"test", "format 1\nby-1 [trunc] for i8, floats: x * 1 -> x\nb [floor]: mod(x, 1) -> 0"});
  ASSERT_EQ(rules.size(), 2);
  EXPECT_EQ(rules[0].name, "by-1");
  EXPECT_EQ(rules[0].claims.size(), 5);
  EXPECT_EQ(to_string(rules[1].claims.at(2).left), "eucmod(x, 1)");
  EXPECT_FALSE(rules[1].claims_mode(DivisionMode::Euclid));
}

TEST(Rules, PointAtWhatIsMalformed) {
  EXPECT_EQ(error_in_rules("format 2"),
            "a.rules:1:8: error: this version reads rules of format 1, not 2");
  EXPECT_EQ(error_in_rules("a [round]: x -> x"),
            "a.rules:1:4: error: expected `floor`, `trunc` or `euclid`, found `round`");
  EXPECT_EQ(error_in_rules("a: x + k -> x"), "a.rules:1:8: error: `k` is not a wildcard");
  EXPECT_EQ(error_in_rules("a: -x -> x if y > 0"),
            "a.rules:1:15: error: `y` is not bound by the left side");
  EXPECT_EQ(error_in_rules("a: x < 1 -> x"),
            "a.rules:1:13: error: this must be of type bool, not index");
  EXPECT_EQ(error_in_rules("a: div(x) -> x"), "a.rules:1:4: error: `div` takes 2 arguments");
  EXPECT_EQ(error_in_rules("a: -x -> x\na: -x -> x"),
            "a.rules:2:1: error: there is already a rule named a");
}

TEST(Rules, CanBeTakenOutOfASet) {
  Scene scene("x=0:9", {.rules = RuleSet::shipped().without("euclid-div-is-floor")});
  EXPECT_EQ(scene.simplify("eucdiv(x, 2)"), "eucdiv(x, 2)");
}

TEST(Matcher, PicksAnyTermOfASum) {
  const std::string rule = "abs(x * c1 + y) -> y";
  EXPECT_EQ(under_rule(rule, "abs(a + 1 - 3 * b)", "a=0:9 b=0:9"), "a + 1");
  EXPECT_EQ(under_rule(rule + " if c1 == 2", "abs(5 * a + 2 * b)", "a=0:9 b=0:9"), "a * 5");
}

TEST(Matcher, FiresOnlyOnAProvedGuard) {
  const std::string rule = "abs(x) -> 77 if 6 // x >= 0";
  EXPECT_EQ(under_rule(rule, "abs(a)", "a=1:9"), "77");
  EXPECT_EQ(under_rule(rule, "abs(a)", "a=0:9"), "abs(a)");
}

TEST(Matcher, TakesNothingOutOfItsGuard) {
  const std::string rule = "select(p, x, 0) -> x * index(p)";
  EXPECT_EQ(under_rule(rule, "select(a > 2, 60 // a, 0)", "a=0:9"), "select(a >= 3, 60 // a, 0)");
  EXPECT_EQ(under_rule(rule, "select(a > 2, 60 // a, 0)", "a=1:9"), "index(a >= 3) * (60 // a)");
}

}  // namespace
}  // namespace tilesmith::arith
