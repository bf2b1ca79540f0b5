// Nodes that pick, repeat and reorder elements.

#include <algorithm>

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"
#include "support/rounding.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

void reshape(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({.may_be_empty = graph.opset() >= 14});
  if (element_count(x.shape) == 0) {
    graph.add(op, {x, graph.integers({choices.between(0, 3), 0})}, {{"allowzero", int64_t{1}}});
    return;
  }
  Shape shape;
  int64_t left = element_count(x.shape);
  for (int64_t more = choices.between(0, 4); more > 0; --more)
    left /= shape.emplace_back(draw_divisor(graph, left));
  shape.insert(shape.begin() + choices.between(0, std::ssize(shape)),
               choices.chance(1, 2) ? -1 : left);
  Attributes attributes;
  maybe(graph, attributes, "allowzero", draw_flag(graph), 14);
  const bool copies = integer_or(attributes, "allowzero", 0) == 0;
  for (size_t axis = 0; copies && axis < std::min(shape.size(), x.shape.size()); ++axis) {
    if (shape[axis] == x.shape[axis] && choices.chance(1, 2)) shape[axis] = 0;
  }
  graph.add(op, {x, graph.integers(shape)}, attributes);
}

void flatten(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({});
  graph.add(op, {x},
            {{"axis", graph.choices().between(graph.opset() < 11 ? 0 : -x.rank(), x.rank())}});
}

void squeeze(GraphBuilder& graph, std::string_view op) {
  std::vector inputs = {graph.operand({})};
  const Shape shape = inputs[0].shape;
  Integers axes = graph.draw_axes(std::ssize(shape));
  std::erase_if(axes, [&](int64_t axis) { return shape[axis_in(axis, shape.size())] != 1; });
  Attributes attributes;
  if (!axes.empty()) pass_list(graph, inputs, attributes, "axes", 13, axes);
  graph.add(op, inputs, attributes);
}

void unsqueeze(GraphBuilder& graph, std::string_view op) {
  std::vector inputs = {graph.operand({.most_rank = 4})};
  const int64_t rank = inputs[0].rank();
  Attributes attributes;
  pass_list(graph, inputs, attributes, "axes", 13,
            graph.choices().chance(1, 3) ? Integers{rank + 1, graph.choices().between(0, rank)}
                                         : Integers{graph.draw_axis(rank + 1)});
  graph.add(op, inputs, attributes);
}

void transpose(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Any, 1});
  Integers order;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    order.insert(order.begin() + graph.choices().between(0, axis), axis);
  Attributes attributes;
  maybe(graph, attributes, "perm", order);
  graph.add(op, {x}, attributes);
}

void expand(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({.most_rank = 4});
  Shape shape = joined({2}, x.shape);
  for (int64_t& extent : shape) extent = extent == 1 ? graph.choices().between(1, 4) : extent;
  graph.add(op, {x, graph.integers(graph.draw_narrower(shape))});
}

void tile(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Any, 1});
  Integers repeats(x.rank());
  for (int64_t& count : repeats)
    count = graph.choices().chance(1, 30) ? 0 : graph.choices().pick({1, 1, 2, 3});
  graph.add(op, {x, graph.integers(repeats)});
}

void concat(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({Any, 1});
  const int64_t axis = graph.draw_axis(x.rank());
  std::vector inputs = {x};
  for (int64_t more = choices.between(0, 3); more > 0; --more) {
    Shape shape = x.shape;
    if (choices.chance(1, 2)) shape[axis_in(axis, x.rank())] = choices.between(0, 4);
    const Edge piece = graph.tensor(x.type, shape);
    inputs.insert(inputs.begin() + choices.between(0, std::ssize(inputs)), piece);
  }
  graph.add(op, inputs, {{"axis", axis}});
}

/// One to four lengths, of which some may be 0.
Integers draw_parts(GraphBuilder& graph, int64_t extent) {
  Integers lengths;
  for (int64_t more = graph.choices().between(0, 3); more > 0; --more) {
    extent -= lengths.emplace_back(graph.choices().between(extent > 1 ? 1 : 0, (extent + 1) / 2));
  }
  return joined(lengths, {extent});
}

void split(GraphBuilder& graph, std::string_view op) {
  std::vector inputs = {graph.operand({Any, 1})};
  const int64_t axis = graph.draw_axis(inputs[0].rank());
  const int64_t extent = inputs[0].shape[axis_in(axis, inputs[0].rank())];
  Attributes attributes = {{"axis", axis}};
  const Integers lengths = draw_parts(graph, extent);
  const int64_t count = std::ssize(lengths);
  const bool divides =
      graph.opset() < 18 ? extent % count == 0 : ceil_div(extent, count) * (count - 1) < extent;
  if (!divides || graph.choices().chance(1, 2)) {
    pass_list(graph, inputs, attributes, "split", 13, lengths);
  } else if (graph.opset() >= 18) {
    attributes["num_outputs"] = count;
  }
  graph.add(op, inputs, attributes, count);
}

void sequence_at(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  std::vector inputs = {graph.operand({.least_rank = 1, .may_be_empty = false})};
  const int64_t axis = graph.draw_axis(inputs[0].rank());
  int64_t count = inputs[0].shape[axis_in(axis, inputs[0].rank())];
  const auto scalar = [&](int64_t value) {
    return graph.numbers(Type::I64, {}, {static_cast<double>(value)});
  };
  if (choices.chance(1, 3)) {
    const int64_t length = choices.between(1, 4);
    inputs.push_back(scalar(length));
    count = ceil_div(count, length);
  } else if (choices.chance(1, 2)) {
    inputs.push_back(graph.integers(draw_parts(graph, count)));
    count = inputs[1].shape[0];
  }
  const Edge sequence = graph.add_sequence("SplitToSequence", inputs,
                                           {{"axis", axis}, {"keepdims", draw_flag(graph)}});
  graph.add(op, {sequence, scalar(choices.between(-count, count - 1))});
}

/// As in `x * x[:, -1:]`. Along an open axis, the slice is not known to have its one element.
void repeated_slice(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({Float, 1, 5, false});
  const int64_t axis = graph.draw_axis(x.rank());
  const int64_t extent = x.shape[axis_in(axis, x.shape.size())];
  const int64_t start = choices.between(-extent, extent - 1);
  const Edge part = graph.add(
      op, {x, graph.integers({start}), graph.integers({start == -1 ? INT64_MAX : start + 1}),
           graph.integers({axis})});
  graph.add("Mul", choices.chance(1, 2) ? std::vector{x, part} : std::vector{part, x});
}

void slice(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  if (graph.opset() >= 10 && choices.chance(1, 4)) return repeated_slice(graph, op);
  std::vector inputs = {graph.operand({Any, 1})};
  const Shape shape = inputs[0].shape;
  Integers axes = graph.draw_axes(std::ssize(shape));
  if (axes.empty()) axes = {0};
  Integers starts;
  Integers ends;
  Integers steps;
  for (const int64_t axis : axes) {
    const int64_t extent = shape[axis_in(axis, shape.size())];
    const int64_t step =
        steps.emplace_back(graph.opset() < 10 ? 1 : choices.pick({1, 1, 2, 3, -1, -2}));
    int64_t low = choices.pick<int64_t>(
        {0, extent / 3, INT64_MIN, -extent, -extent - 2, choices.between(-extent, extent)});
    int64_t high =
        choices.pick<int64_t>({extent, -1, INT64_MAX, extent + 1, extent - (extent / 3)});
    if (step < 0) std::swap(low, high);
    starts.push_back(low);
    ends.push_back(high);
  }
  Attributes attributes;
  pass_list(graph, inputs, attributes, "starts", 10, starts);
  pass_list(graph, inputs, attributes, "ends", 10, ends);
  if (axes != first_axes(axes.size()) || choices.chance(1, 2)) {
    pass_list(graph, inputs, attributes, "axes", 10, axes);
  } else if (graph.opset() >= 10) {
    inputs.emplace_back();
  }
  if (graph.opset() >= 10 && (steps != Integers(steps.size(), 1) || choices.chance(1, 2)))
    inputs.push_back(graph.integers(steps));
  graph.add(op, inputs, attributes);
}

void pad(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const std::string mode = choices.pick(
      {"constant", "constant", "reflect", "edge", graph.opset() < 19 ? "edge" : "wrap"});
  std::vector inputs = {graph.operand({.domain = graph.opset() < 11 ? Float : Number,
                                       .least_rank = 1,
                                       .may_be_empty = mode == "constant"})};
  const Edge x = inputs[0];
  const bool lists_axes = graph.opset() >= 18 && choices.chance(1, 2);
  const Integers axes = lists_axes ? graph.draw_axes(x.rank()) : first_axes(x.rank());
  Integers pads;
  for (const int64_t axis : joined(axes, axes)) {
    pads.push_back(choices.chance(1, 2)
                       ? choices.between(x.shape[axis_in(axis, x.rank())] > 2 ? -1 : 0, 3)
                       : 0);
  }
  Attributes attributes = {{"mode", mode}};
  pass_list(graph, inputs, attributes, "pads", 11, pads);
  if (graph.opset() < 11) {
    maybe(graph, attributes, "value", -2.5);
  } else {
    inputs.push_back(choices.chance(1, 2)   ? graph.tensor(x.type, {})
                     : choices.chance(1, 4) ? graph.numbers(x.type, {0}, {})
                                            : Edge());
  }
  if (lists_axes) inputs.push_back(graph.integers(axes));
  graph.add(op, inputs, attributes);
}

void blocks(GraphBuilder& graph, std::string_view op) {
  Edge x = graph.operand({Any, 4, 4, false});
  const int64_t size = graph.choices().pick({2, 2, 3, 1});
  const bool from_depth = op == "DepthToSpace";
  const auto missing = [&](size_t axis, int64_t unit) {
    return (unit - (x.shape[axis] % unit)) % unit;
  };
  const Integers pads = from_depth ? Integers{0, 0, 0, 0, 0, missing(1, size * size), 0, 0}
                                   : Integers{0, 0, 0, 0, 0, 0, missing(2, size), missing(3, size)};
  if (std::ranges::max(pads) > 0) {
    std::vector inputs = {graph.opset() < 13 ? graph.converted(x, Type::F32) : x};
    Attributes attributes;
    pass_list(graph, inputs, attributes, "pads", 11, pads);
    x = graph.add("Pad", inputs, attributes);
  }
  Attributes attributes = {{"blocksize", size}};
  maybe(graph, attributes, "mode", draw_word(graph, {"DCR", "CRD"}), from_depth ? 11 : 28);
  graph.add(op, {x}, attributes);
}

void trilu(GraphBuilder& graph, std::string_view op) {
  Attributes attributes;
  maybe(graph, attributes, "upper", draw_flag(graph));
  graph.add(op,
            {graph.operand({Any, 2}),
             graph.choices().chance(2, 3) ? graph.tensor(Type::I64, {}) : Edge()},
            attributes);
}

void gather(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({.least_rank = 1, .may_be_empty = false});
  const int64_t axis = graph.draw_axis(x.rank());
  Shape shape = op == "Gather" ? Shape(choices.below(3), 4) : x.shape;
  for (int64_t& extent : shape) extent = choices.pick({extent, choices.between(1, extent)});
  const Type type = choices.pick({Type::I64, Type::I32});
  graph.add(op, {x, draw_picks(graph, type, shape, x.shape[axis_in(axis, x.rank())])},
            {{"axis", axis}});
}

void gather_nd(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({.least_rank = 1, .may_be_empty = false});
  Attributes attributes;
  maybe(graph, attributes, "batch_dims", choices.between(0, x.rank() - 1), 12);
  const int64_t batch = integer_or(attributes, "batch_dims", 0);
  const int64_t depth = choices.between(1, x.rank() - batch);
  const Shape shape =
      joined(joined(slice_of(x.shape, 0, batch), Shape(choices.below(3), 2)), {depth});
  const int64_t shortest = std::ranges::min(slice_of(x.shape, batch, batch + depth));
  graph.add(op, {x, draw_picks(graph, Type::I64, shape, shortest)}, attributes);
}

void one_hot(GraphBuilder& graph, std::string_view op) {
  const Edge picks = graph.operand({Number, 0, 3});
  const Edge depth = graph.numbers(graph.draw_type(Number), Shape(graph.choices().below(2), 1),
                                   {graph.choices().pick({1.0, 3.0, 5.5})});
  Attributes attributes;
  maybe(graph, attributes, "axis", graph.draw_axis(picks.rank() + 1));
  graph.add(op, {picks, depth, graph.tensor(graph.draw_type(Any), {2})}, attributes);
}

Attributes draw_sampling(GraphBuilder& graph, const Edge& x) {
  const bool is_old = graph.opset() < 11;
  Attributes attributes;
  // As PyTorch exports `interpolate`.
  if (!is_old && graph.choices().chance(1, 4))
    return {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}};
  if (x.type != Type::Bool)
    attributes["mode"] = draw_word(graph, {"nearest", "linear", is_old ? "linear" : "cubic"});
  maybe(graph, attributes, "coordinate_transformation_mode",
        draw_word(graph, {"asymmetric", "asymmetric", "align_corners", "pytorch_half_pixel",
                          "tf_crop_and_resize",
                          graph.opset() < 13   ? "tf_half_pixel_for_nn"
                          : graph.opset() < 19 ? "half_pixel"
                                               : "half_pixel_symmetric"}),
        11);
  maybe(graph, attributes, "nearest_mode",
        draw_word(graph, {"floor", "floor", "ceil", "round_prefer_ceil", "round_prefer_floor"}),
        11);
  maybe(graph, attributes, "cubic_coeff_a", -0.5, 11);
  maybe(graph, attributes, "exclude_outside", draw_flag(graph), 11);
  maybe(graph, attributes, "extrapolation_value", 10.0, 11);
  maybe(graph, attributes, "antialias", draw_flag(graph), 18);
  return attributes;
}

void resize(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({.least_rank = 1, .may_be_empty = false});
  Attributes attributes = draw_sampling(graph, x);
  const auto coordinates_are = [&](std::string_view mode) {
    const auto found = attributes.find("coordinate_transformation_mode");
    return found != attributes.end() && std::get<std::string>(found->second) == mode;
  };
  Integers axes = graph.opset() >= 18 ? graph.draw_axes(x.rank()) : Integers();
  if (axes.empty()) {
    axes = first_axes(x.rank());
  } else {
    attributes["axes"] = axes;
  }
  const int64_t count = std::ssize(axes);
  std::vector<double> scales;
  Integers sizes;
  for (const int64_t axis : axes) {
    const bool stays = std::ssize(scales) + 2 < count && !choices.chance(1, 8);
    scales.push_back(
        stays ? 1 : choices.pick({2.0, 1.0, 0.5, 1.5, 3.0, 0.6, 1.75, 0.2, 1.0 / 3, 0.3, 1.2}));
    sizes.push_back(stays ? x.shape[axis_in(axis, x.rank())] : choices.between(1, 9));
  }
  if (graph.opset() < 11) {
    graph.add(op, {x, graph.numbers(Type::F32, {count}, scales)}, attributes);
    return;
  }
  const auto absent = [&] {
    return graph.opset() < 13 ? graph.numbers(Type::F32, {0}, {}) : Edge();
  };
  const Edge region = !coordinates_are("tf_crop_and_resize") || choices.chance(1, 6) ? absent()
                      : choices.chance(1, 4)
                          ? graph.input(Type::F32, {2 * count})
                          : graph.numbers(Type::F32, {2 * count}, {0, 0.25, 1, 0.75, 1.25});
  if (choices.chance(1, 2)) {
    graph.add(op, {x, region, graph.numbers(Type::F32, {count}, scales)}, attributes);
    return;
  }
  maybe(graph, attributes, "keep_aspect_ratio_policy",
        draw_word(graph, {"stretch", "not_larger", "not_smaller"}), 18);
  graph.add(op, {x, region, absent(), graph.integers(sizes)}, attributes);
}

void upsample(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({.least_rank = 1, .may_be_empty = false});
  Attributes attributes = draw_sampling(graph, x);
  std::vector<double> scales(x.rank(), 1);
  for (size_t axis = std::max<int64_t>(x.rank() - 2, 0); axis < scales.size(); ++axis)
    scales[axis] = graph.choices().pick({2.0, 1.0, 1.5, 3.0});
  if (graph.opset() < 9) attributes["scales"] = scales;
  graph.add(op, {x, graph.opset() < 9 ? Edge() : graph.numbers(Type::F32, {x.rank()}, scales)},
            attributes);
}

constexpr auto movement_table = std::to_array<Recipe>({
    {"Concat", concat, 7, 5},
    {"DepthToSpace", blocks},
    {"Expand", expand, 8},
    {"Flatten", flatten},
    {"Gather", gather, 7, 4},
    {"GatherElements", gather, 11},
    {"GatherND", gather_nd, 11},
    {"OneHot", one_hot, 9},
    {"Pad", pad, 7, 5},
    {"Reshape", reshape, 7, 6},
    {"Resize", resize, 10, 8},
    {"SequenceAt", sequence_at, 11},
    {"Slice", slice, 7, 5},
    {"SpaceToDepth", blocks},
    {"Split", split, 7, 3},
    {"Squeeze", squeeze},
    {"Tile", tile},
    {"Transpose", transpose, 7, 6},
    {"Trilu", trilu, 14},
    {"Unsqueeze", unsqueeze},
    {"Upsample", upsample, 7, 4, 9},
});

}  // namespace

Edge draw_picks(GraphBuilder& graph, Type type, const Shape& shape, int64_t extent) {
  if (graph.choices().chance(1, 3)) {
    const Edge picks = graph.input(type, shape);
    return graph.choices().chance(1, 4) ? graph.add("Neg", {picks}) : picks;
  }
  std::vector<double> picks(13);
  for (double& pick : picks) pick = static_cast<double>(graph.draw_axis(extent));
  return graph.numbers(type, shape, picks);
}

std::span<const Recipe> movement_recipes() {
  return movement_table;
}

}  // namespace tilesmith::fuzz
