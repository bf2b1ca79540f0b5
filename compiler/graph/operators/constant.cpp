// Operators whose values are known when compiling, whatever the model's inputs hold.

#include <fmt/format.h>

#include <algorithm>

#include "graph/operators.h"
#include "graph/operators/indexing.h"

namespace tilesmith {
namespace {

Array list_of(const Integers& values) {
  Array array(Type::I64, {std::ssize(values)});
  for (int64_t offset = 0; offset < array.size(); ++offset) array.set_int(offset, values[offset]);
  return array;
}

Array list_of(const std::vector<double>& values) {
  Array array(Type::F32, {std::ssize(values)});
  for (int64_t offset = 0; offset < array.size(); ++offset) array.set_float(offset, values[offset]);
  return array;
}

template <class Number>
Array scalar_of(Number value) {
  return list_of(std::vector{value}).reshaped({});
}

Array constant_values(NodeContext& node) {
  if (const auto tensor = node.attribute<Array>("value")) return *tensor;
  if (const auto number = node.attribute<int64_t>("value_int")) return scalar_of(*number);
  if (const auto number = node.attribute<double>("value_float")) return scalar_of(*number);
  if (const auto list = node.attribute<Integers>("value_ints")) return list_of(*list);
  if (const auto list = node.attribute<std::vector<double>>("value_floats")) return list_of(*list);
  throw InputError("it has no value, or a string or a sparse one, which are not supported");
}

Outputs constant(NodeContext& node) {
  return {node.builder().constant(constant_values(node))};
}

Outputs constant_of_shape(NodeContext& node) {
  const Array fill = node.attribute<Array>("value").value_or(scalar_of(0.0));
  if (fill.size() != 1) {
    throw InputError(
        fmt::format("`value` is {}, and not one element", to_string(fill.type(), fill.shape())));
  }
  const Value scalar = node.builder().constant(fill.reshaped({}));
  return {node.compute(node.integers_of(0), [&](Indices) { return scalar[{}]; })};
}

Outputs shape(NodeContext& node) {
  const Shape extents = node.input(0).shape;
  const int64_t rank = std::ssize(extents);
  const auto limit = [&](std::string_view name, int64_t fallback) {
    const int64_t axis = node.integer(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = limit("start", 0);
  const int64_t end = std::max(limit("end", rank), start);
  return {node.builder().constant(list_of(slice_of(extents, start, end)))};
}

Outputs size(NodeContext& node) {
  return {node.builder().constant(scalar_of(element_count(node.input(0).shape)))};
}

constexpr auto family = std::to_array<OnnxOperator>({
    {"Constant", constant},
    {"ConstantOfShape", constant_of_shape},
    {"Shape", shape},
    {"Size", size},
});

}  // namespace

std::span<const OnnxOperator> constant_operators() {
  return family;
}

}  // namespace tilesmith
