// transform_layout(B, (i) -> [i // 4, i % 4], pad=0.0)
//
//   B: f32[10]    =>    B: f32[10] laid out as (i) -> [i // 4, i % 4]
//
// Changes where elements are kept, and no loop. A const is rearranged once, when compiling. A
// second map applies to the indices that the first gives. No stage ever reads a hole.
// It is for a `let`, a cache or a `const`. A map that leaves holes needs `pad`, though that value
// is never stored.

#include <algorithm>

#include "analysis/access_sets.h"
#include "arith/enumerate.h"
#include "arith/validate.h"
#include "ir/text/print.h"
#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

constexpr Check transform_layout_tensor{"transform_layout.tensor"};
constexpr Check transform_layout_map{"transform_layout.map"};
constexpr Check transform_layout_collision{"transform_layout.collision", true};
constexpr Check transform_layout_holes{"transform_layout.holes"};

/// The map divides by no zero and fits 64 bits wherever it is used.
Refusable<void> check_arithmetic(const std::shared_ptr<Arena>& arena, const Access& map) {
  Workload results{.arena = arena};
  for (const Expr index : map.indices) {
    if (!is_index_arithmetic(index))
      return refuse(transform_layout_map,
                    fmt::format("{} is not index arithmetic", to_string(index)));
    results.tensors.push_back(define(arena->tensor("map"), Role::Output,
                                     {.axes = map.loops, .value = cast(Type::I64, index)}));
  }
  try {
    validate(results);
  } catch (const InputError& error) {
    return refuse(transform_layout_map, error.what());
  }
  return {};
}

/// Exact wherever the axes that `index` depends on can be listed.
Interval range_of(const Edit& edit, std::vector<Axis> axes, Expr index) {
  std::erase_if(axes, [&](const Axis& axis) { return !contains(index, axis.var); });
  if (index.op() == Op::Var || !can_enumerate(axes))
    return Analyzer(edit.arith()).with(axes).bounds(index);
  Interval range{INT64_MAX, INT64_MIN};
  for_each_point(axes, edit.arena().boolean(true), {&index, 1},
                 [&](std::span<const int64_t> value) {
                   range = {std::min(range.min, value[0]), std::max(range.max, value[0])};
                   return true;
                 });
  return range;
}

Refusable<Shape> image_of(const Edit& edit, const Access& map) {
  if (std::ranges::count(map.loops, 0, &Axis::extent) > 0) return Shape(map.indices.size(), 0);
  Shape shape;
  for (const Expr index : map.indices) {
    const Interval range = range_of(edit, map.loops, index);
    if (range.min < 0)
      return refuse(transform_layout_map, fmt::format("{} can be negative", to_string(index)));
    shape.push_back(std::min(range.max, max_elements) + 1);
  }
  if (const auto size = checked_product(shape); !size) return std::unexpected(size.error());
  return shape;
}

Outcome apply_transform_layout(Edit& edit, const Arguments& arguments) {
  Buffer& buffer = edit.program.buffer(arguments.get<TensorName>(0));
  const auto& map = arguments.get<IndexMap>(1);
  const std::string& name = buffer.name.str();
  if (buffer.role == Role::Input || buffer.role == Role::Output) {
    return refuse(
        transform_layout_tensor,
        fmt::format("the caller decides the layout of the {} {}", to_string(buffer.role), name),
        "give it a cache, and transform that");
  }
  const Shape& from = buffer.stored_shape();
  if (map.parameters.size() != from.size()) {
    return refuse(transform_layout_map, fmt::format("{} has rank {}, but the map takes {} indices",
                                                    name, from.size(), map.parameters.size()));
  }

  Access access{.condition = edit.arena().boolean(true), .indices = map.results};
  for (size_t i = 0; i < from.size(); ++i) access.loops.push_back({map.parameters[i], from[i]});
  if (const auto valid = check_arithmetic(edit.program.arena, access); !valid)
    return std::unexpected(valid.error());
  const auto to = image_of(edit, access);
  if (!to) return std::unexpected(to.error());
  if (edit.enforces(transform_layout_collision) &&
      !determines(edit.arith(), {}, {&access, 1}, access.loops, *to)) {
    return refuse(transform_layout_collision,
                  fmt::format("two elements of {} may get the same place", name));
  }
  if (element_count(*to) > element_count(from) && arguments.find<double>(2) == nullptr) {
    return refuse(transform_layout_holes,
                  fmt::format("the map spreads {} elements over {} places", element_count(from),
                              element_count(*to)),
                  "add pad=0");
  }

  IndexMap composed = map;
  if (buffer.layout) {
    Substitution stored;
    for (size_t i = 0; i < from.size(); ++i)
      stored.emplace(map.parameters[i], buffer.layout->results[i]);
    composed = {.parameters = buffer.layout->parameters,
                .results = substitute(map.results, stored)};
  }
  buffer.layout = std::move(composed);
  buffer.layout_shape = *to;
  buffer.alignments.clear();
  return {};
}

}  // namespace

Primitive transform_layout() {
  return {{.name = "transform_layout",
           .parameters = {{"tensor", Parameter::Kind::Tensor},
                          {"map", Parameter::Kind::IndexMap},
                          {"pad", Parameter::Kind::Number, true}},
           .checks = {transform_layout_tensor, transform_layout_map, transform_layout_collision,
                      transform_layout_holes}},
          Primitive::Gives::Nothing,
          apply_transform_layout};
}

}  // namespace tilesmith::primitives
