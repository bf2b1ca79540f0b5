#include "graph/model_inputs.h"

#include <algorithm>

#include "graph/dependencies.h"
#include "graph/planner.h"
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
