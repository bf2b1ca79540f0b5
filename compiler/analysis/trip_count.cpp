#include "analysis/trip_count.h"

#include <algorithm>

#include "arith/simplify/sum.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// Solves `e < limit` for one variable, from the outside in.
struct TripSolver {
  const Analyzer& analyzer;
  Expr var;
  std::span<const Expr> fixed;

  bool is_fixed(Expr e) const {
    const auto is_known = [&](Expr other) { return std::ranges::count(fixed, other) > 0; };
    return analyzer.can_speculate(e) &&
           (fixed.empty() ? is_length(e) : std::ranges::all_of(variables_in(e), is_known));
  }

  Expr solve(Expr e, Expr limit) const {
    if (!analyzer.can_speculate(limit)) return {};
    if (e == var) return limit;
    if (e.op() == Op::FloorDiv && e[1].is_const() && e[1].int_value() > 0)
      return solve(e[0], limit * e[1]);
    const arith::Sum sum(e);
    if (!arith::is_linear(e) || !sum.is_valid()) return {};
    for (const auto& [atom, coefficient] : sum.terms()) {
      if (coefficient < 0 || !contains(atom, var)) continue;
      const Expr room = limit - least_of(sum.without(atom)) + (coefficient - 1);
      if (const Expr trips = solve(atom, floordiv(room, coefficient))) return trips;
    }
    return {};
  }

  Expr least_of(const arith::Sum& sum) const {
    Expr total = var.arena().index(sum.constant());
    for (const auto& [atom, coefficient] : sum.terms()) {
      const Interval range = analyzer.bounds(atom);
      const Expr end = var.arena().index(coefficient > 0 ? range.min : range.max);
      total = total + (is_fixed(atom) ? atom : end) * coefficient;
    }
    return total;
  }
};

}  // namespace

Expr trips_under(const Analyzer& analyzer, Expr condition, Expr var, std::span<const Expr> fixed) {
  if (condition.op() == Op::Not && is_comparison(condition[0].op()))
    condition = analyzer.simplify(condition);
  Expr trips;
  for (const Expr test : conjuncts(condition)) {
    const Op op = test.op();
    if (op < Op::Lt || op > Op::Ge || test[0].type() != Type::Index || !test.has_sizes()) continue;
    const Expr excess = op <= Op::Le ? test[0] - test[1] : test[1] - test[0];
    const Expr limit = var.arena().index(op == Op::Lt || op == Op::Gt ? 0 : 1);
    if (const Expr own = TripSolver{analyzer, var, fixed}.solve(excess, limit))
      trips = trips ? min(trips, own) : own;
  }
  return trips;
}

Expr fewer_trips(const Analyzer& analyzer, Expr trips, int64_t extent) {
  if (!trips) return {};
  const Expr fewer = analyzer.simplify(max(min(trips, extent), 0));
  return fewer.has_sizes() ? fewer : Expr();
}

Axis fitted(const Analyzer& analyzer, Axis axis, Expr trips) {
  Expr fewer = fewer_trips(analyzer, trips, axis.extent);
  if (!fewer || !is_length(fewer)) return axis;
  if (capacity_of(fewer) > axis.extent) fewer = min(fewer, axis.extent);
  return {axis.var, axis.extent, fewer};
}

}  // namespace tilesmith
