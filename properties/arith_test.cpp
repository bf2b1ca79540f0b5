// What the index analyses answer is true, and they answer what scheduling needs.
#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/iteration_map.h"
#include "arith/machine_arithmetic.h"
#include "fuzz/arith/generate.h"
#include "ir/text/print.h"
#include "properties/property.h"

namespace tilesmith::properties {
namespace {

std::optional<Failure> recovers_every_loop(std::string_view text, Context& /*context*/) {
  const fuzz::Question chain = fuzz::parse_question(text);
  const fuzz::Ask& ask = chain.asks.front();
  std::vector<Expr> element;
  while (element.size() < ask.indices.size()) {
    element.push_back(chain.arena->var("e" + std::to_string(element.size())));
  }
  const Substitution inverse =
      invert(Analyzer(), {chain.loops, ask.condition, ask.indices}, element);
  for (const Axis& loop : chain.loops) {
    if (!inverse.contains(loop.var))
      return Failure{"incomplete", "invert", loop.var.name() + " is lost"};
  }
  return std::nullopt;
}

bool fires_on(const Rule& rule, const fuzz::Question& instance) {
  bool fired = false;
  const Analyzer analyzer =
      knowing(instance.fixed, {.on_rewrite = [&](std::string_view name, Expr, Expr) {
                fired = fired || name == rule.name;
              }});
  const Expr e = instance.asks.front().indices.front();
  switch (rule.phase) {
    case Phase::Simplify: analyzer.simplify(e); break;
    case Phase::LowerDivisions: lower_divisions(analyzer, e); break;
    case Phase::Narrow: narrow(analyzer, e); break;
  }
  return fired;
}

TEST(Arithmetic, SimplifyingKeepsValuesAndEndsAtOnce) {
  expect_holds(fuzz::find_fuzz_target("simplify"), 200);
}

TEST(Arithmetic, BoundsAndCongruencesHold) {
  expect_holds(fuzz::find_fuzz_target("bounds"), 150);
}

TEST(Arithmetic, LoweringAndNarrowingKeepValues) {
  expect_holds(fuzz::find_fuzz_target("machine-arithmetic"), 60);
}

TEST(Arithmetic, InversesGiveBackTheLoops) {
  expect_holds(fuzz::find_fuzz_target("iteration-map"), 100);
}

TEST(Arithmetic, RegionsCoverTheirAccesses) {
  expect_holds(fuzz::find_fuzz_target("region"), 100);
}

TEST(Arithmetic, EveryChainOfSplitsAndFusionsIsInverted) {
  fuzz::FuzzTarget target = fuzz::find_fuzz_target("iteration-map");
  target.generate = [](Choices& choices, Context&) { return to_string(fuzz::draw_chain(choices)); };
  target.run = recovers_every_loop;
  // An edited chain is no chain, and may well have no inverse.
  target.reduce = [](std::string text, const fuzz::StillFails&) { return text; };
  expect_holds(target, 2000);
}

TEST(Arithmetic, EveryShippedRuleFiresOnAnInstanceOfItsPattern) {
  constexpr int max_draws = 20000;
  for (const Rule& rule : RuleSet::shipped().rules()) {
    Choices choices(seed());
    int draws = 0;
    while (draws < max_draws && !fires_on(rule, fuzz::draw_rule_instance(choices, rule))) ++draws;
    EXPECT_LT(draws, max_draws) << rule.name << " never fires";
  }
}

}  // namespace
}  // namespace tilesmith::properties
