#include "autoschedule/periods.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

constexpr int64_t most_cases = 8;
/// As many as the largest Winograd transform has.
constexpr int64_t most_tested_cases = 12;

/// The last axis of a shuffle stays in lanes, which then pick their elements by a fixed pattern.
/// So does a row whose few vectors are written out.
bool repeats_within_a_vector(const Definition& definition, const Axis& axis, int64_t period) {
  constexpr int64_t short_row = 64;
  if (axis != definition.axes.back() || axis.extent <= most_cases) return false;
  return (most_cases % period == 0 && axis.extent >= 2 * most_cases) ||
         (!axis.open && axis.extent <= short_row);
}

/// Whether the quotients and remainders of the last axis only spell out an offset, as in a reshape.
bool only_unflattens(const IndexedProgram& program, const Definition& definition) {
  const Expr row = definition.axes.back().var;
  const Analyzer analyzer = Analyzer().with(definition.axes);
  return std::ranges::all_of(loads_in(definition.value), [&](Expr load) {
    const Shape& shape = program.buffer(load.tensor()).shape;
    Expr offset = row.arena().index(0);
    for (size_t i = 0; i < shape.size(); ++i) offset = offset * shape[i] + load[i];
    return !contains(offset, row) || !contains(analyzer.simplify(offset - row), row);
  });
}

bool tests_remainder(const Definition& definition, const Axis& axis) {
  bool found = false;
  for_each_node(definition.value, [&](Expr e) {
    found = found || (e.op() == Op::Eq && e[0].op() == Op::FloorMod && e[0][0] == axis.var);
  });
  return found;
}

/// From `axis == k`, or if no axis is tested so, from `axis % m`.
int64_t own_period(const Definition& definition, const Axis& axis) {
  if (definition.reducer) return 1;
  int64_t tested = 1;
  int64_t remainder = 1;
  bool tests_an_axis = false;
  for_each_node(definition.value, [&](Expr e) {
    if ((e.op() != Op::Eq && e.op() != Op::FloorMod) || !e[1].is_const()) return;
    if (e.op() == Op::FloorMod) {
      const int64_t cases = std::min(e[1].int_value(), axis.extent);
      if (e[0] == axis.var && cases <= most_cases) remainder = std::max(remainder, cases);
      return;
    }
    const auto own = std::ranges::find(definition.axes, e[0], &Axis::var);
    if (own != definition.axes.end() && own->extent <= most_tested_cases) {
      tests_an_axis = true;
      if (*own == axis) tested = axis.extent;
    }
  });
  if (tests_an_axis) return tested;
  return repeats_within_a_vector(definition, axis, remainder) && !tests_remainder(definition, axis)
             ? 1
             : remainder;
}

}  // namespace

std::vector<int64_t> periods_of(const IndexedProgram& program, const Stage& stage) {
  const Definition& definition = stage.definition;
  std::vector<int64_t> periods(definition.axes.size());
  std::ranges::transform(definition.axes, periods.begin(),
                         [&](const Axis& axis) { return own_period(definition, axis); });
  if (!periods.empty() && periods.back() > 1 && periods.back() < definition.axes.back().extent &&
      !tests_remainder(definition, definition.axes.back()) && only_unflattens(program, definition))
    periods.back() = 1;
  if (std::ranges::count(periods, 1) == std::ssize(periods)) return periods;
  // A producer's cases count too, so that it can be computed inside with all of them.
  for (const Expr load : loads_in(definition.value)) {
    for (const Site& writer : program.writers_of(load.tensor())) {
      const Definition& producer = writer.stage->definition;
      for (size_t axis = 0; axis < periods.size(); ++axis) {
        const size_t dimension =
            std::ranges::find(load.operands(), definition.axes[axis].var) - load.operands().begin();
        if (dimension == producer.axes.size()) continue;
        periods[axis] = std::max(periods[axis], own_period(producer, producer.axes[dimension]));
      }
    }
  }
  return periods;
}

int64_t period_of_steps(const Definition& scan) {
  const Expr value = scan.value;
  if (value.op() != Op::Select || !is_comparison(value[0].op())) return 1;
  const Expr turn = value[0][0];
  if (turn.op() != Op::FloorMod || turn[0] != scan.step || !turn[1].is_const()) return 1;
  const int64_t turns = turn[1].int_value();
  return turns > 1 && turns <= std::min(2 * most_cases, scan.axes[step_axis(scan)].extent) ? turns
                                                                                           : 1;
}

bool has_tested_cases(const Definition& definition) {
  return std::ranges::any_of(definition.axes, [&](const Axis& axis) {
    return tests_remainder(definition, axis) && own_period(definition, axis) > 1;
  });
}

bool has_cases(const IndexedProgram& program, const Stage& stage) {
  return std::ranges::any_of(periods_of(program, stage), [](int64_t period) { return period > 1; });
}

}  // namespace tilesmith
