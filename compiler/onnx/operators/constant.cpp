// Operators that make a tensor from attributes, shapes and a few numbers.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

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
  return {node.compute(node.extents_of(0), [&](Indices) { return scalar[{}]; })};
}

Outputs shape(NodeContext& node) {
  const Extents extents = node.input(0).shape;
  const int64_t rank = std::ssize(extents);
  const auto limit = [&](std::string_view name, int64_t fallback) {
    const int64_t axis = node.integer(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = limit("start", 0);
  const int64_t end = std::max(limit("end", rank), start);
  return {node.builder().listing(Type::I64, {end - start}, slice_of(extents, start, end))};
}

Outputs size(NodeContext& node) {
  return {node.builder().listing(Type::I64, {}, {element_count(node.input(0).shape)})};
}

Outputs eye_like(NodeContext& node) {
  const Value like = node.input(0);
  if (like.rank() != 2) throw InputError(fmt::format("{} is not a matrix", to_string(like)));
  const Type type = node.type("dtype", like.type);
  const int64_t diagonal =
      std::clamp(node.integer("k", 0), -like.shape[0].most(), like.shape[1].most());
  return {
      node.compute(like.shape, [&](Indices i) { return cast(type, eq(i[1] - i[0], diagonal)); })};
}

/// How many steps of `delta` start before `limit`. It is not rounded up yet.
long double steps_between(Expr start, Expr limit, Expr delta) {
  const auto value = [](Expr number) -> long double {
    if (is_float(number.type())) return number.float_value();
    return number.int_value();
  };
  if (value(delta) == 0) throw InputError("`delta` is 0");
  if (!is_float(start.type())) return (value(limit) - value(start)) / value(delta);
  // In f64 whatever the type, as in ONNX's evaluator and in ONNX Runtime.
  return (limit.float_value() - start.float_value()) / delta.float_value();
}

Extent steps_of_range(NodeContext& node, Expr start, Expr limit, Expr delta) {
  if (start.is_const() && limit.is_const() && delta.is_const()) {
    const long double count = std::max(std::ceil(steps_between(start, limit, delta)), 0.0L);
    if (!(count <= max_elements)) throw InputError(fmt::format("it would have {} elements", count));
    return static_cast<int64_t>(count);
  }
  const auto wide = [](Expr x) { return as_type(is_float(x.type()) ? Type::F64 : Type::I64, x); };
  const Expr span = wide(limit) - wide(start);
  if (is_float(span.type()))
    return node.extent_of(max(cast(Type::I64, make(Op::Ceil, {quotient(span, wide(delta))})), 0));
  const Expr step = make(Op::Abs, {wide(delta)});
  return node.extent_of(max(floordiv(select(lt(delta, 0), -span, span) + step - 1, step), 0));
}

Outputs range(NodeContext& node) {
  node.ignore("stash_type");  // Each element is computed from the start, and nothing accumulates.
  const auto number = [&](size_t place, std::string_view name) {
    const Expr given = scalar_in(node.input_like(place, 0), name);
    const Type type = given.type();
    if (!node.builder().can_evaluate(node.input(place))) {
      const std::optional<Extent> known = node.builder().known_extent(given);
      return known ? known->beside(given) : given;
    }
    const Array values = node.values_of(place, Domain::Number);
    return is_float(type) ? node.arena().floating(type, values.float_at(0))
                          : node.arena().integer(type, values.int_at(0));
  };
  const Expr start = number(0, "start");
  const Expr limit = number(1, "limit");
  const Expr delta = number(2, "delta");
  return {node.compute({steps_of_range(node, start, limit, delta)},
                       [&](Indices i) { return start + cast(start.type(), i[0]) * delta; })};
}

constexpr auto constant_family = std::to_array<OnnxOperator>({
    {"Constant", constant},
    {"ConstantOfShape", constant_of_shape},
    {"EyeLike", eye_like},
    {"Range", range, OnnxOperator::Halves::InF32},
    {"Shape", shape},
    {"Size", size},
});

}  // namespace

std::span<const OnnxOperator> constant_operators() {
  return constant_family;
}

}  // namespace tilesmith
