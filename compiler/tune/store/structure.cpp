#include "tune/store/structure.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/constant_nests.h"
#include "ir/sizes.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "schedule/schedule.h"

namespace tilesmith::tune {
namespace {

/// Of one evaluation, in which a `select` takes its longer side.
double operations_in(Expr e, std::unordered_set<Expr>& counted) {
  if (e.op() == Op::Load || !e.reads_memory()) return 0;
  if (!counted.insert(e).second) return 0;
  if (e.op() == Op::Select)
    return std::max(operations_in(e[1], counted), operations_in(e[2], counted));
  double count = 1;
  for (const Expr operand : e.operands()) count += operations_in(operand, counted);
  return count;
}

/// Of the stage that works most: its ranks, its reducer, and the axes that each load depends on.
std::string family_of(const Workload& workload) {
  const auto work = [](const Tensor& t) { return t.definition ? work_of(*t.definition) : -1; };
  const Tensor& main = *std::ranges::max_element(workload.tensors, {}, work);
  const Definition& definition = main.definition.value();
  std::string family = fmt::format("{} {}", to_string(main.type),
                                   definition.reducer ? to_string(*definition.reducer) : "map");
  for (const Expr load : loads_in(definition.value)) {
    family += ' ';
    for (const Axis& axis : definition.axes) family += contains(load, axis.var) ? 'a' : '-';
    for (const Axis& axis : definition.reduction_axes)
      family += contains(load, axis.var) ? 'r' : '.';
  }
  return family;
}

}  // namespace

TaskKey key_of(const Workload& task, const Platform& platform) {
  return {structure_of(task), family_of(task), target_name(platform),
          flop_of(at_sizes(task, platform.sizes))};
}

std::string structure_of(const Workload& workload) {
  Workload canonical = workload;
  Arena& arena = *canonical.arena;
  // No axis may have the name of a size.
  std::string stem = "i";
  const auto clashes = [&](const auto& size) { return size.first.starts_with(stem); };
  for (const Sizes sizes = sizes_of(workload); std::ranges::any_of(sizes, clashes);) stem += '_';
  std::map<TensorName, TensorName> names;
  for (Tensor& tensor : canonical.tensors) {
    const TensorName name = arena.tensor(fmt::format("T{}", names.size()));
    names.emplace(std::exchange(tensor.name, name), name);
    if (!tensor.definition) continue;
    Definition& definition = *tensor.definition;
    Substitution axes;
    for (std::vector<Axis>* some : {&definition.axes, &definition.reduction_axes}) {
      for (Axis& axis : *some)
        axis.var =
            axes.emplace(axis.var, arena.var(fmt::format("{}{}", stem, axes.size()))).first->second;
    }
    if (definition.step) definition.step = axes.at(definition.step);
    definition.value = transform(substitute(definition.value, axes), [&](Expr e) {
      return e.op() == Op::Load ? arena.load(names.at(e.tensor()), e.type(), e.operands()) : e;
    });
  }
  return to_string(without_values(std::move(canonical)));
}

double flop_of(const Workload& workload) {
  const Schedule unscheduled(workload);
  const std::set<TensorName> precomputed = precomputed_tensors(unscheduled.program());
  double flop = 0;
  for (const Tensor& tensor : workload.tensors) {
    if (!tensor.definition || precomputed.contains(tensor.name)) continue;
    const Definition& definition = *tensor.definition;
    // A product's factors are widened or unpacked once for many terms, or by its instruction.
    const bool is_product = definition.reducer == Reducer::Sum && definition.value.op() == Op::Mul;
    std::unordered_set<Expr> counted;
    flop += work_of(definition) * ((is_product ? 1 : operations_in(definition.value, counted)) +
                                   (definition.reducer ? 1 : 0));
  }
  return flop;
}

}  // namespace tilesmith::tune
