#include "autoschedule/periods.h"

#include <algorithm>

#include "ir/traverse.h"

namespace tilesmith {
namespace {

constexpr int64_t most_cases = 8;

/// From `axis == k` and `axis % m`.
int64_t own_period(const Definition& definition, const Axis& axis) {
  int64_t period = 1;
  if (definition.reducer) return period;
  for_each_node(definition.value, [&](Expr e) {
    const bool tests = e.op() == Op::Eq;
    if ((!tests && e.op() != Op::FloorMod) || e[0] != axis.var || !e[1].is_const()) return;
    const int64_t cases = tests ? axis.extent : std::min(e[1].int_value(), axis.extent);
    if (cases <= most_cases) period = std::max(period, cases);
  });
  return period;
}

}  // namespace

std::vector<int64_t> periods_of(const IndexedProgram& program, const Stage& stage) {
  const Definition& definition = stage.definition;
  std::vector<int64_t> periods(definition.axes.size());
  std::ranges::transform(definition.axes, periods.begin(),
                         [&](const Axis& axis) { return own_period(definition, axis); });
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

bool has_cases(const IndexedProgram& program, const Stage& stage) {
  return std::ranges::any_of(periods_of(program, stage), [](int64_t period) { return period > 1; });
}

}  // namespace tilesmith
