#include "analysis/footprint.h"

#include <algorithm>

#include "analysis/iteration_map.h"
#include "arith/enumerate.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// Reads "all reduction axes are 0" back through the splits and fusions in their bindings, to the
/// loops that must then be 0. That needs no bounds, since every part of such a binding is natural.
class FirstTerm {
 public:
  explicit FirstTerm(std::span<const Expr> reduction_bindings) {
    for (const Expr binding : reduction_bindings) add(binding);
  }

  /// The loops that must be 0, each mapped to 0.
  Substitution pinned;
  /// What must be 0 besides: the halves of loops that were fused with spatial ones, and offsets.
  std::vector<Expr> rest;

 private:
  void add(Expr zero) {
    if (zero.op() == Op::Var) {
      pinned.emplace(zero, zero.arena().index(0));
    } else if (zero.op() == Op::Add) {
      add(zero[0]);
      add(zero[1]);
    } else if (zero.op() == Op::Mul) {
      add(zero[0]);
    } else if (const auto other = other_half(zero); other != rest.end()) {
      rest.erase(other);
      add(zero[0]);
    } else {
      rest.push_back(zero);
    }
  }

  std::vector<Expr>::iterator other_half(Expr e) {
    if (!is_integer_division(e.op())) return rest.end();
    return std::ranges::find(
        rest, make(e.op() == Op::FloorDiv ? Op::FloorMod : Op::FloorDiv, e.operands()));
  }
};

}  // namespace

Access stores_of(const Site& site, size_t depth) {
  return {.loops = axes_of(std::span(site.loops).subspan(depth)),
          .condition = site.stage->predicate,
          .indices = site.stage->bindings};
}

Access results_of(const Site& site, size_t depth) {
  Access access = stores_of(site, depth);
  const FirstTerm first(site.stage->reduction_bindings);
  const auto is_pinned = [&](Expr var) { return first.pinned.contains(var); };

  // A guard on reduction loops alone holds at the first term, or else there are no terms.
  std::vector<Expr> conditions = conjuncts(access.condition);
  const std::vector<Expr> on_terms =
      length_guards(site.stage->definition.reduction_axes, site.stage->reduction_bindings);
  std::erase_if(conditions, [&](Expr conjunct) {
    if (std::ranges::count(on_terms, conjunct) > 0) return true;
    const std::vector<Expr> variables = variables_in(conjunct);
    return !variables.empty() && std::ranges::all_of(variables, is_pinned);
  });
  for (const Expr zero : first.rest) conditions.push_back(eq(zero, 0));
  access.condition = substitute(all_of(access.condition.arena(), conditions), first.pinned);
  access.indices = substitute(access.indices, first.pinned);
  std::erase_if(access.loops, [&](const Axis& loop) {
    return is_pinned(loop.var) || (loop.extent > 0 && !mentions(access, loop.var));
  });
  return access;
}

Site start_of(const Site& site, size_t depth) {
  Site start{site.stage, {site.loops.begin(), site.loops.begin() + static_cast<ptrdiff_t>(depth)}};
  for (const Axis& axis : results_of(site, depth).loops)
    start.loops.push_back(*std::ranges::find(site.loops, axis.var, &Loop::var));
  return start;
}

Access access_of(const Site& site, const GuardedLoad& read, size_t depth) {
  const auto indices = in_loop_terms(*site.stage, read.load).operands();
  return {.loops = axes_of(std::span(site.loops).subspan(depth)),
          .condition = both(site.stage->predicate, in_loop_terms(*site.stage, read.guard)),
          .indices = {indices.begin(), indices.end()}};
}

std::vector<Access> loads_of(const Site& site, TensorName tensor, size_t depth) {
  std::vector<Access> accesses;
  for (const GuardedLoad& read : guarded_loads_in(site.stage->definition.value)) {
    if (read.load.tensor() == tensor) accesses.push_back(access_of(site, read, depth));
  }
  return accesses;
}

Analyzer analyzer_at(const LoopPath& loops, size_t depth, const ArithOptions& options) {
  return Analyzer(options).with(axes_of(std::span(loops).first(depth)));
}

Membership membership(const Analyzer& analyzer, const Access& access,
                      std::span<const Expr> element) {
  // The inverse only proposes an iteration. The condition tests it, and so holds whatever it is.
  Arena& arena = access.condition.arena();
  Substitution witness = invert(analyzer, access, element);
  Membership member{.condition = arena.boolean(true), .exact = true};
  for (const Axis& loop : access.loops) {
    const auto [value, guessed] = witness.try_emplace(loop.var, arena.index(0));
    if (guessed && loop.extent > 1) member.exact = false;
    member.condition = both(member.condition, in_range(value->second, loop.extent));
  }
  member.condition = both(member.condition, substitute(access.condition, witness));
  const std::vector<Expr> reached = substitute(access.indices, witness);
  for (size_t i = 0; i < element.size(); ++i) {
    if (reached[i] != element[i])
      member.condition = both(member.condition, eq(reached[i], element[i]));
  }
  member.iteration = std::move(witness);
  return member;
}

std::vector<Expr> length_guards(std::span<const Axis> axes, std::span<const Expr> bindings) {
  std::vector<Expr> guards;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].open) guards.push_back(lt(bindings[i], axes[i].open));
  }
  return guards;
}

Expr length_guard(const Stage& stage) {
  Arena& arena = stage.predicate.arena();
  return both(
      all_of(arena, length_guards(stage.definition.axes, stage.bindings)),
      all_of(arena, length_guards(stage.definition.reduction_axes, stage.reduction_bindings)));
}

Expr in_range(Expr value, int64_t extent) {
  return both(ge(value, 0), lt(value, extent));
}

Expr in_turn(Expr condition) {
  const std::vector<Expr> conditions = conjuncts(condition);
  Expr nested = condition.arena().boolean(true);
  for (size_t i = conditions.size(); i-- > 0;) nested = select(conditions[i], nested, 0);
  return nested;
}

Expr without_redundant(Analyzer analyzer, Expr condition) {
  Expr kept = condition.arena().boolean(true);
  for (const Expr conjunct : conjuncts(condition)) {
    if (analyzer.can_prove(conjunct)) continue;
    kept = both(kept, conjunct);
    analyzer = analyzer.assuming(conjunct);
  }
  return kept;
}

bool mentions(const Access& access, Expr var) {
  return contains(access.condition, var) ||
         std::ranges::any_of(access.indices, [&](Expr index) { return contains(index, var); });
}

bool has_no_terms(const Site& site) {
  return std::ranges::count(site.stage->definition.reduction_axes, 0, &Axis::extent) > 0;
}

Expr without_data(Expr condition) {
  std::vector<Expr> kept = conjuncts(condition);
  std::erase_if(kept, [](Expr conjunct) { return !is_index_arithmetic(conjunct); });
  return all_of(condition.arena(), kept);
}

std::vector<Expr> apply_map(const IndexMap& map, std::span<const Expr> indices) {
  Substitution element;
  for (size_t i = 0; i < indices.size(); ++i) element.emplace(map.parameters[i], indices[i]);
  return substitute(map.results, element);
}

}  // namespace tilesmith
