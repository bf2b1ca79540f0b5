#include "analysis/access_sets.h"

#include <algorithm>

#include "analysis/iteration_map.h"
#include "analysis/point_sets.h"
#include "arith/enumerate.h"
#include "ir/build.h"

namespace tilesmith {
namespace {

bool has_empty(std::span<const Axis> loops) {
  return std::ranges::count(loops, 0, &Axis::extent) > 0;
}

/// A superset of `read` in plain index arithmetic. Where data decide what is read, that is anything
/// in the box that `compute_at` would compute for it.
Access widened(const Analyzer& outer, const Access& read, std::span<const Axis> element) {
  if (is_index_arithmetic(read.condition) && std::ranges::all_of(read.indices, is_index_arithmetic))
    return read;
  const std::vector<Span> box =
      region(read.condition.arena(), outer, {&read, 1}, extents_of(element));
  Access wide = read;
  wide.condition = without_data(read.condition);
  for (size_t i = 0; i < element.size(); ++i) {
    if (!is_index_arithmetic(wide.indices[i])) {
      wide.indices[i] = element[i].var;
      wide.loops.push_back(element[i]);
    }
    wide.condition = both(wide.condition, in_range(wide.indices[i] - box[i].first, box[i].extent));
  }
  return wide;
}

/// `reading` knows the loops and the condition of `read`, and `outer` only the fixed loops.
bool is_written(const Analyzer& outer, Analyzer reading, std::span<const Access> writes,
                const Access& read, std::span<const int64_t> shape) {
  const std::vector<Expr> given = conjuncts(read.condition);
  for (const Access& write : writes) {
    std::vector<Expr> needed =
        conjuncts(membership_at(outer, write, shape, read.indices).condition);
    std::erase_if(needed, [&](Expr conjunct) { return std::ranges::count(given, conjunct) > 0; });
    const Expr missing = without_redundant(reading, all_of(read.condition.arena(), needed));
    if (missing.is(1)) return true;
    reading = reading.assuming(negation(missing));
  }
  return false;
}

/// `invert`, also reading the guards. One that keeps `g(element) - h(loops)` in a narrow range is
/// as good as an index `h(loops) + offset` at `g(element)`. reverse_compute_at makes such guards.
Substitution invert_with_guards(const Analyzer& analyzer, Access access,
                                std::vector<Expr> element) {
  Arena& arena = access.condition.arena();
  const Analyzer running = analyzer.with(access.loops).assuming(access.condition);
  Substitution as_element;
  for (size_t i = 0; i < element.size(); ++i) {
    if (!access.indices[i].is_const()) as_element.emplace(access.indices[i], element[i]);
  }
  Substitution at_zero;
  for (const Axis& loop : access.loops) at_zero.emplace(loop.var, arena.index(0));

  const std::vector<Expr> dimensions = element;
  for (const Expr guard : conjuncts(access.condition)) {
    if (!is_comparison(guard.op()) || guard[0].type() != Type::Index) continue;
    const Expr difference = guard[0] - guard[1];
    const Expr bounded = substitute(difference, as_element);
    const Expr g = substitute(bounded, at_zero);
    const Analyzer anywhere = analyzer.with(access.loops);
    if (bounded == difference || !anywhere.can_speculate(g - bounded)) continue;
    const Expr h = anywhere.simplify(g - bounded);
    const Interval range = running.bounds(difference);
    const bool is_narrow =
        range.min > -max_elements && range.min <= range.max && range.max < max_elements;
    if (!is_narrow || h.is_const() ||
        std::ranges::any_of(dimensions, [&](Expr var) { return contains(h, var); }))
      continue;
    access.loops.push_back(
        {arena.var("offset." + std::to_string(element.size()) + "."), range.max - range.min + 1});
    access.indices.push_back(h + access.loops.back().var);
    element.push_back(g - range.min);
  }
  return invert(analyzer, access, element);
}

bool inverses_agree(const Analyzer& outer, std::span<const Access> accesses,
                    std::span<const Axis> loops, std::span<const Axis> element) {
  const Analyzer analyzer = outer.with(element);
  Substitution agreed;
  for (const Access& access : accesses) {
    Substitution inverse = invert(analyzer, access, variables_of(element));
    const auto is_found = [&](const Axis& loop) {
      return loop.extent == 1 || inverse.contains(loop.var);
    };
    if (!std::ranges::all_of(loops, is_found) && !access.condition.is(1)) {
      inverse = invert_with_guards(analyzer, access, variables_of(element));
    }
    for (const Axis& loop : loops) {
      if (loop.extent == 1) continue;
      const auto found = inverse.find(loop.var);
      if (found == inverse.end()) return false;
      const Expr first = agreed.try_emplace(loop.var, found->second).first->second;
      if (first != found->second && !analyzer.can_prove(eq(first, found->second))) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Axis> element_axes(Arena& arena, std::span<const int64_t> shape) {
  std::vector<Axis> axes;
  for (const int64_t extent : shape) {
    axes.push_back({arena.var("element." + std::to_string(axes.size()) + "."), extent});
  }
  return axes;
}

Membership membership_at(const Analyzer& outer, const Access& access,
                         std::span<const int64_t> shape, std::span<const Expr> indices) {
  const std::vector<Axis> element = element_axes(access.condition.arena(), shape);
  Membership member = membership(outer.with(element), access, variables_of(element));
  Substitution at;
  for (size_t i = 0; i < element.size(); ++i) at.emplace(element[i].var, indices[i]);
  member.condition = substitute(member.condition, at);
  for (auto& [loop, value] : member.iteration) value = substitute(value, at);
  return member;
}

bool covers(const ArithOptions& options, std::span<const Axis> fixed,
            std::span<const Access> writes, const Access& read, std::span<const int64_t> shape) {
  const std::vector<Axis> element = element_axes(read.condition.arena(), shape);
  if (has_empty(fixed) || has_empty(read.loops) || has_empty(element)) return true;
  const Analyzer outer = Analyzer(options).with(fixed);
  const Access whole{element, read.condition.arena().boolean(true), variables_of(element)};
  if (fixed.empty() && is_written(outer, outer.with(element), writes, whole, shape)) return true;

  const Access wide = widened(outer, read, element);
  Analyzer reading = outer.with(wide.loops).assuming(wide.condition);
  // A valid workload reads nothing out of bounds.
  for (size_t i = 0; i < shape.size(); ++i)
    reading = reading.assuming(in_range(wide.indices[i], shape[i]));
  return is_written(outer, reading, writes, wide, shape) ||
         covers_pointwise(fixed, writes, wide, shape);
}

bool determines(const ArithOptions& options, std::span<const Axis> fixed,
                std::span<const Access> accesses, std::span<const Axis> loops,
                std::span<const int64_t> shape) {
  std::vector<Access> running(accesses.begin(), accesses.end());
  std::erase_if(running, [](const Access& access) { return has_empty(access.loops); });
  if (running.empty() || has_empty(fixed) || std::ranges::count(shape, 0) > 0) return true;
  const std::vector<Axis> element = element_axes(running[0].condition.arena(), shape);
  return inverses_agree(Analyzer(options).with(fixed), running, loops, element) ||
         determines_pointwise(fixed, running, loops, shape);
}

}  // namespace tilesmith
