#include "graph/model_inputs.h"

#include <algorithm>

#include "graph/dependencies.h"
#include "graph/planner.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "runtime/plan_sizes.h"
#include "support/choices.h"

namespace tilesmith {
namespace {

/// Whether each value is one of its operands', or a constant such as padding.
bool passes_values_on(Expr e) {
  if (e.op() == Op::Cast) return passes_values_on(e[0]);
  if (e.op() == Op::Select) return passes_values_on(e[1]) && passes_values_on(e[2]);
  return e.op() == Op::Load || e.is_const();
}

}  // namespace

std::map<std::string, int64_t> index_limits(const Model& model) {
  std::map<TensorName, int64_t> limits;
  const auto tighten = [&](const Tensor& reader, int64_t limit) {
    for (const TensorName operand : operands_of(reader)) {
      int64_t& own = limits.emplace(operand, limit).first->second;
      own = std::min(own, limit);
    }
  };
  for (const auto& [farthest, range] : model.index_checks)
    tighten(model.workload[farthest], range.extent);
  const std::vector<Tensor>& tensors = model.workload.tensors;
  for (auto tensor = tensors.rbegin(); tensor != tensors.rend(); ++tensor) {
    if (!tensor->definition || !limits.contains(tensor->name)) continue;
    const int64_t limit = limits.at(tensor->name);
    const bool is_moved =
        !tensor->definition->reducer && passes_values_on(tensor->definition->value);
    tighten(*tensor, is_moved ? limit : std::min<int64_t>(limit, 2));
  }

  std::map<std::string, int64_t> by_port;
  for (const auto& [name, tensor] : model.inputs) {
    if (limits.contains(tensor) && is_integer(model.workload[tensor].type))
      by_port.emplace(name, limits.at(tensor));
  }
  return by_port;
}

SizeValues usual_sizes(const Model& model, SizeValues given) {
  for (const Expr size : sizes_of(model)) {
    // A model's batch is the first of an input's dimensions. In a `.tile` file that may be
    // anything.
    const auto leads = [&](const Port& input) {
      const OpenShape& shape = model.workload[input.tensor].open_shape;
      return shape.size() > 1 && shape[0] == size;
    };
    const bool is_batch = !model.size_labels.empty() && std::ranges::any_of(model.inputs, leads);
    const auto [least, most] = range_of(model, size);
    given.emplace(size.name(), std::clamp<int64_t>(is_batch ? 1 : 128, least, most));
  }
  return given;
}

SizeValues sizes_from(const Model& model, const std::map<std::string, Shape, std::less<>>& shapes) {
  Plan plan = plan_of_ports(model);
  std::erase_if(plan.inputs, [&](const Plan::Port& port) { return !shapes.contains(port.name); });
  std::vector<ShapeView> given;
  given.reserve(plan.inputs.size());
  for (const Plan::Port& port : plan.inputs) given.emplace_back(shapes.at(port.name));
  PlanSizes solved(plan);
  solved.take_inputs(given);
  SizeValues values;
  for (size_t place = 0; const Expr size : sizes_of(model)) {
    if (solved.follows_from_inputs(place)) values.emplace(size.name(), solved.values()[place]);
    ++place;
  }
  return values;
}

SizeValues sizes_from(const Model& model, const Arrays& inputs) {
  std::map<std::string, Shape, std::less<>> shapes;
  for (const auto& [name, values] : inputs) shapes.emplace(name, values.shape());
  return sizes_from(model, shapes);
}

std::optional<SizeValues> accepted_near(const Model& model, SizeValues sizes) {
  constexpr int64_t farthest = 128;
  std::vector<SizeRequirement> requirements;
  Sizes involved;
  for (const SizeRequirement& requirement : model.requirements) {
    Sizes own;
    collect_sizes(requirement.left - requirement.right, own);
    const auto is_read = [&](const auto& size) { return depends_on_data(model, size.second); };
    if (!runs_once(requirement.block, model.exits) || std::ranges::any_of(own, is_read)) continue;
    requirements.push_back(requirement);
    involved.merge(own);
  }
  const auto unmet_at = [&](const SizeValues& values) {
    return std::ranges::count_if(requirements, [&](const SizeRequirement& requirement) {
      return value_of(requirement.left, values) != value_of(requirement.right, values);
    });
  };
  // Each round makes the least change to one size that meets more of them.
  const auto improve = [&](int64_t unmet) {
    for (int64_t step = 1; step <= 2 * farthest; ++step) {
      for (const auto& [name, size] : involved) {
        SizeValues changed = sizes;
        const int64_t value = changed.at(name) += step % 2 == 1 ? (step + 1) / 2 : -step / 2;
        const auto [least, most] = range_of(model, size);
        if (value < least || value > most || unmet_at(changed) >= unmet) continue;
        sizes = changed;
        return true;
      }
    }
    return false;
  };
  for (int64_t unmet = unmet_at(sizes); unmet > 0; unmet = unmet_at(sizes)) {
    if (!improve(unmet)) return std::nullopt;
  }
  return sizes;
}

Model narrowed_to(Model model, const SizeValues& sizes) {
  for (const auto& [name, value] : sizes) model.narrowed[name] = {value, value};
  return model;
}

Array generate_indices(Type type, const Shape& shape, int64_t limit, bool wraps, uint64_t seed) {
  Array values(type, shape);
  Choices choices(seed);
  const int64_t last =
      std::clamp<int64_t>(limit - 1, 0, type == Type::U64 ? INT64_MAX : highest(type));
  const int64_t first = wraps && is_signed(type) ? -1 - last : 0;
  for (int64_t offset = 0; offset < values.size(); ++offset)
    values.set_int(offset, choices.between(first, last));
  return values;
}

}  // namespace tilesmith
