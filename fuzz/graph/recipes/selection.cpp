// Nodes whose data decides which elements go where: scatters, rankings and filters.

#include <algorithm>

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

Attributes draw_scatter_reduction(GraphBuilder& graph, const Edge& x) {
  constexpr std::array names = {"none", "add", "mul", "max", "min", "mean"};
  const size_t known = graph.opset() < 18 ? 3 : graph.opset() < 29 || x.type == Type::Bool ? 5 : 6;
  Attributes attributes;
  maybe(graph, attributes, "reduction", std::string(names.at(graph.choices().below(known))), 16);
  return attributes;
}

void scatter_elements(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({.least_rank = 1, .may_be_empty = false});
  const int64_t axis = graph.draw_axis(x.rank());
  const size_t place = axis_in(axis, x.rank());
  Shape shape = x.shape;
  for (int64_t& extent : shape) extent = choices.pick({extent, choices.between(1, extent)});
  shape[place] = choices.between(0, 7);
  Attributes attributes = draw_scatter_reduction(graph, x);
  if (axis != 0 || choices.chance(1, 2)) attributes["axis"] = axis;
  const Edge picks = draw_picks(graph, choices.pick({Type::I64, Type::I32}), shape, x.shape[place]);
  graph.add(op, {x, picks, graph.tensor(x.type, shape)}, attributes);
}

void scatter_nd(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({.least_rank = 1, .may_be_empty = false});
  const int64_t depth = choices.chance(1, 16) ? 0 : choices.between(1, x.rank());
  Shape list(choices.below(3));
  for (int64_t& extent : list) extent = choices.pick({1, 2, 2, 3, 5, 0});
  const int64_t shortest = std::ranges::min(slice_of(x.shape, 0, std::max<int64_t>(depth, 1)));
  const Edge picks = draw_picks(graph, Type::I64, joined(list, {depth}), shortest);
  graph.add(op, {x, picks, graph.tensor(x.type, joined(list, slice_of(x.shape, depth)))},
            draw_scatter_reduction(graph, x));
}

void top_k(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  // Only a long row is cut into blocks.
  const Edge x =
      choices.chance(1, 4)
          ? graph.input(graph.draw_type(Number), {choices.between(1, 2), choices.between(16, 200)})
          : graph.operand({Number, 1});
  Attributes attributes;
  maybe(graph, attributes, "axis", graph.draw_axis(x.rank()));
  for (const char* name : {"largest", "sorted"})
    maybe(graph, attributes, name, draw_flag(graph), 11);
  const int64_t length = x.shape[axis_in(integer_or(attributes, "axis", -1), x.rank())];
  const int64_t count =
      std::min(length, choices.pick({choices.between(1, 4), choices.between(0, length), length}));
  std::vector inputs = {x};
  if (graph.opset() < 10) {
    attributes["k"] = count;
  } else {
    inputs.push_back(graph.integers({count}));
  }
  graph.add(op, inputs, attributes, 2);
}

void non_zero(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({});
  const bool compares = x.type != Type::Bool && graph.choices().chance(1, 2);
  graph.add(op, {compares ? graph.add("Less", {x, graph.tensor(x.type, {})}) : x});
}

void compress(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({.least_rank = 1});
  Attributes attributes;
  maybe(graph, attributes, "axis", graph.draw_axis(x.rank()));
  const int64_t length = attributes.empty()
                             ? element_count(x.shape)
                             : x.shape[axis_in(integer_or(attributes, "axis", 0), x.rank())];
  const int64_t given = choices.pick({length, length, choices.between(0, length + 1)});
  // A constant that picks from an empty axis would make the model invalid, and not only a run.
  graph.add(op,
            {x, length == 0 ? graph.input(Type::Bool, {given}) : graph.tensor(Type::Bool, {given})},
            attributes);
}

void suppression(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  // Only many boxes take a second trip.
  const Shape shape = {choices.between(1, 2), choices.between(1, 3),
                       choices.chance(1, 8) ? choices.between(60, 80) : choices.between(0, 14)};
  Attributes attributes;
  maybe(graph, attributes, "center_point_box", draw_flag(graph));
  // On a small grid most boxes overlap.
  const Shape boxes = {shape[0], shape[2], 4};
  std::vector<double> corners(std::max<int64_t>(element_count(boxes), 1));
  for (double& corner : corners) corner = static_cast<double>(choices.between(0, 6));
  const auto scalar = [&](Type type, double value, int64_t in_four) {
    const Shape own(choices.below(2), 1);
    if (!choices.chance(in_four, 4)) return Edge();
    return type == Type::I64 && choices.chance(1, 4) ? graph.input(type, own)
                                                     : graph.numbers(type, own, {value});
  };
  graph.add(op,
            {choices.chance(1, 2) ? graph.numbers(Type::F32, boxes, corners)
                                  : graph.tensor(Type::F32, boxes),
             graph.tensor(Type::F32, shape),
             choices.chance(1, 16)
                 ? Edge()
                 : scalar(Type::I64, choices.pick({1.0, 2.0, 3.0, 5.0, 0x1p62, 0.0}), 4),
             scalar(Type::F32, choices.pick({0.0, 0.0625, 0.25, 0.5, 1.0}), 3),
             scalar(Type::F32, choices.pick({0.0, -0.5, 0.25}), 2)},
            attributes);
}

constexpr auto selection_table = std::to_array<Recipe>({
    {"Compress", compress, 9},
    {"NonMaxSuppression", suppression, 10},
    {"NonZero", non_zero, 9},
    {"Scatter", scatter_elements, 9, 4, 10},
    {"ScatterElements", scatter_elements, 11, 3},
    {"ScatterND", scatter_nd, 11, 3},
    {"TopK", top_k, 7, 3},
});

}  // namespace

std::span<const Recipe> selection_recipes() {
  return selection_table;
}

}  // namespace tilesmith::fuzz
