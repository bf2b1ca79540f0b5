#include "graph/model_inputs.h"

#include <algorithm>

#include "graph/dependencies.h"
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
