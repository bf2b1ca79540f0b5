#include "onnx/builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/dependencies.h"
#include "support/error.h"

namespace tilesmith {
namespace {

/// In any one tensor that a shape depends on. Real shapes take a few.
constexpr double max_shape_iterations = 1 << 24;

}  // namespace

std::string to_string(const Value& value) {
  return to_string(value.type, value.shape);
}

Value ModelBuilder::add(std::string_view label, Tensor tensor) {
  tensor.name = arena().tensor(fmt::format("{}_{}", label, label_counts_[std::string(label)]++));
  const Tensor& added = workload_.tensors.emplace_back(std::move(tensor));
  return {.arena = &arena(), .name = added.name, .type = added.type, .shape = added.shape};
}

Value ModelBuilder::input(const std::string& port, Type type, const Shape& shape,
                          std::optional<Array> values) {
  Value value = add("Input", {.role = Role::Input, .type = type, .shape = shape});
  inputs_.emplace(value.name, Input{port, std::move(values)});
  return value;
}

Value ModelBuilder::constant(Array values) {
  Tensor tensor = {.role = Role::Const, .type = values.type(), .shape = values.shape()};
  tensor.values = std::move(values);
  return add("Const", std::move(tensor));
}

Value ModelBuilder::let(std::string_view label, Definition definition) {
  Tensor tensor = define({}, Role::Let, std::move(definition));
  // This spares operators the case: their index arithmetic may well divide by an extent.
  if (element_count(tensor.shape) == 0) return constant(Array(tensor.type, tensor.shape));
  return add(label, std::move(tensor));
}

TensorName ModelBuilder::output(const Value& value) {
  Tensor& tensor = *std::ranges::find(workload_.tensors, value.name, &Tensor::name);
  if (tensor.role == Role::Let) {
    tensor.role = Role::Output;
    return tensor.name;
  }
  const std::vector<Axis> axes = axes_over(arena(), 'i', value.shape);
  return add("Output", define({}, Role::Output, {.axes = axes, .value = value[variables_of(axes)]}))
      .name;
}

std::optional<Array> ModelBuilder::known(const Value& value) const {
  return workload_[value.name].values;
}

Array ModelBuilder::evaluate(const Value& value) {
  const std::set<TensorName> needed = needed_for(workload_, {value.name});
  for (size_t place = 0; place < workload_.tensors.size(); ++place) {
    Tensor& tensor = workload_.tensors[place];
    if (!needed.contains(tensor.name)) continue;
    if (tensor.role == Role::Let) {
      if (work_of(*tensor.definition) > max_shape_iterations) {
        throw InputError(
            fmt::format("its shape depends on {}, which is too much to compute for one",
                        to_string(tensor.type, tensor.shape)));
      }
      folder_.fold(workload_, place);
    }
    if (tensor.role != Role::Input) continue;
    const auto& [port, values] = inputs_.at(tensor.name);
    if (!values) {
      throw InputError(
          fmt::format("its shape depends on the values of the input {:?}, so give those", port));
    }
    tensor.role = Role::Const;
    tensor.values = values;
  }
  return *known(value);
}

std::optional<Array> ModelBuilder::folded(const Value& value) {
  const auto is_input = [&](TensorName name) { return workload_[name].role == Role::Input; };
  if (std::ranges::any_of(needed_for(workload_, {value.name}), is_input)) return std::nullopt;
  return evaluate(value);
}

Workload ModelBuilder::finish() && {
  return std::move(workload_);
}

}  // namespace tilesmith
