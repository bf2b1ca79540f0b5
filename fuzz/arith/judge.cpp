#include "fuzz/arith/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "arith/bounds/range.h"
#include "arith/rules/rules.h"
#include "fuzz/rule_counts.h"
#include "oracle/smt/solver.h"

namespace tilesmith::fuzz {
namespace {

using smt::Point;
using smt::Replay;

/// For a claim that Z3 left open, and for one that it is not asked about.
constexpr int64_t many_points = 1 << 14;
constexpr int64_t few_points = 48;

/// One change that the simplifier made.
struct Change {
  std::string name;
  bool is_rule;
  Expr before;
  Expr after;
};

/// All of them if there are few enough, and otherwise a sample that favours the ends.
std::optional<Point> try_points(Replay& replay, int64_t max_points, Counters& counters,
                                const std::string& counter) {
  const std::vector<Interval>& ranges = replay.ranges();
  const auto extent = [](Interval range) { return arith::Wide{range.max} - range.min + 1; };
  arith::Wide count = 1;
  for (const Interval range : ranges)
    count = std::min<arith::Wide>(count * extent(range), max_points + 1);
  const bool tries_all = count <= max_points;
  counters.count(counter + (tries_all ? "enumerated" : "sampled"));

  Choices choices(0);
  Point point(ranges.size());
  for (int64_t number = 0; number < count; ++number) {
    arith::Wide rest = number;
    for (size_t i = 0; i < ranges.size(); ++i) {
      const arith::Wide size = extent(ranges[i]);
      const arith::Wide digit = tries_all              ? rest
                                : choices.chance(1, 4) ? size + choices.between(-1, 0)
                                                       : choices.bits();
      point[i] = static_cast<int64_t>(ranges[i].min + (digit % size));
      rest /= size;
    }
    if (replay.fails_at(point)) return point;
  }
  return std::nullopt;
}

using Values = std::unordered_map<Expr, int64_t>;

bool fails_at(const smt::Conjecture& conjecture, const Values& values) {
  Replay replay(conjecture);
  Point point;
  for (const Expr var : replay.variables()) {
    if (!values.contains(var)) return false;
    point.push_back(values.at(var));
  }
  return replay.fails_at(point);
}

/// A change can be wrong at a point and yet innocent, if it was made under a guard that is false
/// there. So a rule is blamed only if the claims also hold without it.
std::string culprit(Answerer answer, const Question& question, const ArithOptions& options,
                    std::span<const Change> changes, const Values& values) {
  const RuleSet& rules = options.rules ? *options.rules : RuleSet::shipped();
  std::string analysis;
  for (const Change& change : changes) {
    if (!fails_at({.left = change.before, .right = change.after}, values)) continue;
    if (!change.is_rule) {
      if (analysis.empty()) analysis = change.name;
      continue;
    }
    const auto is_false = [&](const Answered& claim) { return fails_at(claim.conjecture, values); };
    if (std::ranges::none_of(answer(question, {.rules = rules.without(change.name)}).claims,
                             is_false)) {
      return change.name;
    }
  }
  return analysis;
}

}  // namespace

std::optional<Point> refute(const smt::Conjecture& conjecture, Method method, Context& context) {
  if (conjecture.left == conjecture.right) {
    context.counters.count("unchanged expressions");
    return std::nullopt;
  }
  if (method == Method::Points) {
    context.counters.count("oracle/points");
    Replay replay(conjecture);
    return try_points(replay, few_points, context.counters, "points/");
  }
  if (!context.solver) context.solver = std::make_shared<smt::Solver>();
  const smt::Decision decision = context.solver->decide(conjecture, smt::Effort::Quick);
  context.counters.count("oracle/Z3");
  if (decision.answer == smt::Answer::Unknown) {
    Replay replay(conjecture);
    return try_points(replay, many_points, context.counters, "answer/unknown, then ");
  }
  context.counters.count(fmt::format("answer/{}", to_string(decision.answer)));
  if (decision.answer == smt::Answer::Proved) return std::nullopt;
  return decision.counterexample;
}

std::optional<Failure> judge(Answerer answer, const Question& question, Context& context,
                             Method method) {
  std::vector<Change> changes;
  ArithOptions options = context.plant.arith;
  options.on_rewrite = [&](std::string_view rule, Expr before, Expr after) {
    count_firing(context.counters, *context.plant.rules().find(rule), before, after);
    changes.push_back({std::string(rule), true, before, after});
  };
  options.on_analysis = [&](std::string_view analysis, Expr before, Expr after) {
    changes.push_back({std::string(analysis), false, before, after});
  };

  const Answers answers = answer(question, options);
  for (const auto& [analysis, statement, conjecture] : answers.claims) {
    const std::optional<Point> point = refute(conjecture, method, context);
    if (!point) continue;
    Replay replay(conjecture);
    Values values;
    for (size_t i = 0; i < point->size(); ++i) values[replay.variables()[i]] = (*point)[i];
    const std::string blame = culprit(answer, question, options, changes, values);
    return Failure{
        "false-claim", blame.empty() ? analysis : blame,
        fmt::format("{} says that {}, but {}", analysis, statement, replay.describe(*point)),
        method == Method::Z3 ? "Z3" : "points"};
  }
  return answers.failure;
}

}  // namespace tilesmith::fuzz
