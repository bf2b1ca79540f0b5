#include <gtest/gtest.h>

#include "arith/rules/rules.h"
#include "fuzz/arith/question.h"
#include "fuzz/target.h"

namespace tilesmith::fuzz {
namespace {

Context with_false_rule(std::string_view rule) {
  return {.plant = {.arith = {.rules = RuleSet::shipped().with(rule)}}};
}

TEST(Question, ReadsBackAsItIsPrinted) {
  const std::string text =
      "from lowering\n"
      "fixed io=0:2 n=-3:3\n"
      "loops ii=0:3\n"
      "assume n != 0\n"
      "ask io * 4 + ii, 7 // n in 10, 8 if io * 4 + ii < 10\n"
      "ask ii < 2\n";
  EXPECT_EQ(to_string(parse_question(text)), text);
}

TEST(ArithmeticTargets, EachCatchesAFalseRuleAndNamesIt) {
  const std::string text = "fixed x=-5:5\nloops i=0:3\nask i + min(x, 2) * 4 + 20 in 99\n";
  for (const char* name : {"simplify", "bounds", "region"}) {
    const FuzzTarget& target = find_fuzz_target(name);
    Context honest;
    EXPECT_FALSE(run_case(target, text, honest)) << name;
    EXPECT_GT(honest.counters["answer/proved"] + honest.counters["unchanged expressions"], 0);

    Context planted = with_false_rule("wrong-side: min(x, c1) -> c1");
    const std::optional<Failure> failure = run_case(target, text, planted);
    ASSERT_TRUE(failure) << name;
    EXPECT_EQ(failure->signature(), "false-claim:wrong-side");
  }
}

TEST(ArithmeticTargets, CatchAFalseInverseAndAFalseLowering) {
  Context context = with_false_rule("loses-a-digit: x % c1 -> x % (c1 - 1) if c1 == 4");
  EXPECT_TRUE(
      run_case(find_fuzz_target("iteration-map"), "loops a=0:3 b=0:3\nask a * 4 + b\n", context));

  context =
      with_false_rule("phase divisions\nno-correction: x // y -> index(truncdiv(i64(x), i64(y)))");
  const auto failure =
      run_case(find_fuzz_target("machine-arithmetic"), "fixed x=-5:5\nask x // 2\n", context);
  ASSERT_TRUE(failure);
  EXPECT_EQ(failure->blame, "no-correction");
}

TEST(ArithmeticTargets, ReduceAFailureToTheRulesOwnShape) {
  const FuzzTarget& target = find_fuzz_target("simplify");
  Context context =
      with_false_rule("drop: truncmod(x + c1, c2) -> truncmod(x, c2) if c1 % c2 == 0");
  const std::string reduced = target.reduce(
      "fixed x=-50:70 y=0:9\nask max(y // 3, truncmod(x + 24, 12) + 90) * 2 - y if y < 7\n",
      [&](const std::string& text) {
        const std::optional<Failure> failure = run_case(target, text, context);
        return failure && failure->blame == "drop";
      });
  const Question question = parse_question(reduced);
  EXPECT_EQ(question.fixed.size(), 1) << reduced;
  EXPECT_EQ(tree_size(question.asks.at(0).indices.at(0)), 5) << reduced;
}

}  // namespace
}  // namespace tilesmith::fuzz
