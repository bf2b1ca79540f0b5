#include "oracle/smt/prove.h"

#include <fmt/core.h>

#include <algorithm>

#include "oracle/semantics/scalar.h"

namespace tilesmith::smt {
namespace {

constexpr size_t max_small_points = 8192;

/// The values of a type in the order in which a person would try them: 0, 1, -1, 2, ...
int64_t small_value(Type type, size_t rank) {
  const auto size = static_cast<int64_t>((rank + 1) / 2);
  const int64_t value = rank % 2 == 1 ? size : -size;
  if (type == Type::Bool) return static_cast<int64_t>(rank % 2);
  if (is_float(type))
    return std::bit_cast<int64_t>(oracle::nearest(type, static_cast<double>(value)));
  return oracle::wrapped(type, value);
}

/// The first point that `wanted` accepts, in cubes of growing size around the origin.
template <class Wanted>
std::optional<Point> find_small_point(std::span<const Expr> variables, Wanted&& wanted) {
  std::vector<size_t> ranks(variables.size());
  Point point(variables.size());
  size_t side = 1;
  for (size_t tried = 0; tried < max_small_points;) {
    if (ranks.empty() || std::ranges::max(ranks) + 1 == side) {
      for (size_t i = 0; i < ranks.size(); ++i)
        point[i] = small_value(variables[i].type(), ranks[i]);
      if (wanted(point)) return point;
      ++tried;
    }
    size_t digit = 0;
    for (; digit < ranks.size() && ++ranks[digit] == side; ++digit) ranks[digit] = 0;
    if (digit == ranks.size()) ++side;
  }
  return std::nullopt;
}

/// Small values can refute, and make the counterexamples that are easiest to read. Only Z3 proves.
ModeResult check(Solver& solver, const Claim& claim) {
  const Conjecture conjecture{.premises = {claim.guard},
                              .left = claim.left,
                              .right = claim.right,
                              .ignores_overflow = true,
                              .lemmas = claim.lemmas,
                              .cases = claim.cases};
  Replay replay(conjecture);
  const auto small =
      find_small_point(replay.variables(), [&](const Point& p) { return replay.fails_at(p); });
  const Decision decision =
      small ? Decision{Answer::Refuted, *small} : solver.decide(conjecture, Effort::Thorough);

  ModeResult result{.answer = decision.answer};
  if (decision.answer != Answer::Proved && claim.type != Type::Index) {
    result.evidence = fmt::format("for {}", to_string(claim.type));
  }
  if (decision.answer == Answer::Refuted) {
    result.evidence +=
        (result.evidence.empty() ? "" : " ") + replay.describe(decision.counterexample);
  }
  if (decision.answer == Answer::Proved &&
      !find_small_point(replay.variables(), [&](const Point& p) { return replay.applies_at(p); })) {
    result.never_applies = solver.proves_vacuous(conjecture);
  }
  return result;
}

ModeResult check_all_types(Solver& solver, const Rule& rule, std::optional<DivisionMode> mode) {
  ModeResult result;
  for (const Claim& claim : rule.claims) {
    if (claim.mode != mode) continue;
    ModeResult at_type = check(solver, claim);
    if (at_type.answer == Answer::Refuted) return at_type;
    if (at_type.answer == Answer::Unknown) result = at_type;
    result.never_applies = result.never_applies || at_type.never_applies;
  }
  return result;
}

}  // namespace

std::vector<ModeResult> prove(Solver& solver, const Rule& rule,
                              std::span<const DivisionMode> modes) {
  std::vector<ModeResult> results;
  for (const DivisionMode mode : modes) {
    const std::optional key = rule.depends_on_mode() ? std::optional(mode) : std::nullopt;
    ModeResult result =
        key || results.empty() ? check_all_types(solver, rule, key) : results.back();
    result.mode = mode;
    result.claimed = rule.claims_mode(key);
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace tilesmith::smt
