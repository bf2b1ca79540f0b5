// Branches and loops that data decides.
//
// The second reading takes such a node as a whole, and could not tell the rounding of one node in
// it from a fault of the next. So under Mix::Operators a body holds only operations that are exact.
// Otherwise it holds any nodes.

#include <algorithm>

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

using Edges = GraphBuilder::Edges;

constexpr int deepest_nesting = 2;

Edge whole_number(GraphBuilder& graph, int64_t value) {
  return graph.numbers(Type::I64, {}, {static_cast<double>(value)});
}

/// Data, from 0 to 4.
Edge few_from_data(GraphBuilder& graph) {
  return graph.add("Mod", {graph.input(Type::I64, {}), whole_number(graph, 5)});
}

/// One that both readers compute with as it is, in every opset.
Edge carried_operand(GraphBuilder& graph, int64_t least_rank = 0) {
  const Edge x = graph.operand({.least_rank = least_rank, .most_rank = 3, .may_be_empty = false});
  const bool keeps_type = graph.mix() == Mix::Networks && admits(Domain::Number, x.type);
  return keeps_type ? x : graph.converted(x, Type::F32);
}

/// A tensor like `x`, made from it and `other`, which is like it too.
Edge step_from(GraphBuilder& graph, const Edge& x, const Edge& other) {
  Choices& choices = graph.choices();
  if (choices.chance(1, 8)) return choices.chance(1, 2) ? x : other;
  if (graph.mix() == Mix::Networks)
    return graph.add(choices.pick({"Add", "Sub", "Mul"}), {x, other});
  return graph.add("Neg", {graph.add(choices.pick({"Max", "Min"}), {x, other})});
}

void add_loop(GraphBuilder& graph, std::string_view op);
void add_scan(GraphBuilder& graph, std::string_view op);

/// A few more nodes, which mostly go on from the newest tensor. Returns the last result, or else
/// `x`.
Edge filler(GraphBuilder& graph, const Edge& x) {
  Choices& choices = graph.choices();
  if (graph.depth() > deepest_nesting) return x;
  const size_t before = graph.model().nodes.size();
  if (graph.opset() >= 11 && graph.depth() < deepest_nesting && choices.chance(1, 5)) {
    if (choices.chance(1, 2)) {
      add_branch_on_data(graph);
    } else {
      choices.pick({add_loop, add_scan})(graph, {});
    }
  } else if (graph.mix() == Mix::Networks) {
    for (int64_t count = choices.between(0, 2); count > 0; --count) {
      const Recipe recipe = draw_recipe(choices, graph.opset(), graph.mix());
      recipe.add(graph, recipe.op);
    }
  }
  return graph.model().nodes.size() > before ? graph.newest().value_or(x) : x;
}

/// Mostly something of the filler's, in the type and the shape of `like`.
Edge filled_like(GraphBuilder& graph, const Edge& like) {
  const Edge made = filler(graph, like);
  if (made.shape == like.shape && !made.is_open && made.name != like.name)
    return graph.converted(made, like.type);
  return graph.tensor(like.type, like.shape);
}

/// Whether the first element of `x` is above 0.
Edge sign_of_first(GraphBuilder& graph, const Edge& x) {
  const Edge flat = graph.add("Reshape", {graph.converted(x, Type::F32), graph.integers({-1})});
  return graph.add("Greater", {graph.add("Gather", {flat, whole_number(graph, 0)}),
                               graph.numbers(Type::F32, {}, {0})});
}

/// Longer or shorter along its first axis.
Edge resized(GraphBuilder& graph, const Edge& x, const Edge& piece) {
  if (graph.choices().chance(2, 3)) return graph.add("Concat", {x, piece}, {{"axis", int64_t{0}}});
  return graph.add("Slice", {x, graph.integers({1}), graph.integers({INT64_MAX})});
}

void add_loop(GraphBuilder& graph, std::string_view /*op*/) {
  Choices& choices = graph.choices();
  const Edge x = carried_operand(graph);
  const bool has_limit = choices.chance(3, 4);
  const Edge limit = !has_limit             ? Edge()
                     : choices.chance(1, 2) ? few_from_data(graph)
                                            : whole_number(graph, choices.between(-1, 4));
  const Edge enters = has_limit && choices.chance(1, 3) ? Edge()
                      : choices.chance(1, 2)            ? graph.numbers(Type::Bool, {}, {1})
                                                        : graph.input(Type::Bool, {});
  const Edge last_number = few_from_data(graph);
  Edges initial = {x};
  if (choices.chance(1, 2)) initial.push_back(graph.tensor(x.type, x.shape));
  const size_t steady = initial.size();
  if (x.rank() > 0 && choices.chance(1, 3)) initial.push_back(x);
  Edges parameters = joined(Edges{{.type = Type::I64}, {.type = Type::Bool}}, initial);
  parameters.back().is_open |= initial.size() > steady;

  const auto fill = [&](const Edges& given) {
    const Edges carried = slice_of(given, 2);
    const Edge first = step_from(graph, carried[0], filled_like(graph, carried[0]));
    Edges results = {given[1], first};
    // The second takes what the first was, so they have to change at once.
    if (steady > 1) results.push_back(step_from(graph, carried[0], carried[1]));
    if (!has_limit || (!enters.name.empty() && choices.chance(1, 2))) {
      results[0] = has_limit && choices.chance(1, 2) ? sign_of_first(graph, first)
                                                     : graph.add("Less", {given[0], last_number});
    }
    for (int64_t rows = choices.between(0, 2); rows > 0; --rows)
      results.push_back(choices.chance(1, 4) ? given[0] : filler(graph, first));
    // It comes last, since the other recipes would take its shape for fixed.
    if (carried.size() > steady)
      results.insert(results.begin() + 1 + static_cast<ptrdiff_t>(steady),
                     resized(graph, carried.back(), first));
    return results;
  };
  const Subgraph body = graph.subgraph(parameters, fill);
  graph.add("Loop", joined(Edges{limit, enters}, initial), {{"body", body}},
            body->outputs.size() - 1);
}

void add_scan(GraphBuilder& graph, std::string_view /*op*/) {
  Choices& choices = graph.choices();
  const bool has_batches = graph.opset() < 9;
  const Edge x = carried_operand(graph, has_batches ? 2 : 1);
  const auto draw_place = [&](int64_t rank) {
    return choices.chance(1, 2) ? 0 : graph.draw_axis(rank);
  };
  const int64_t axis = has_batches ? 1 : draw_place(x.rank());
  Shape shape = x.shape;
  shape.erase(shape.begin() + ((axis + x.rank()) % x.rank()));
  const Edges sequences = choices.chance(1, 3) ? Edges{x, graph.tensor(x.type, x.shape)} : Edges{x};
  const Edges states = choices.chance(5, 6) ? Edges{graph.tensor(x.type, shape)} : Edges();
  const Edge step = {.type = x.type, .shape = slice_of(shape, has_batches ? 1 : 0)};

  Integers places;
  Integers ways;
  const auto fill = [&](const Edges& given) {
    const Edge mixed = step_from(graph, given.front(), given.back());
    const Edge next = step_from(graph, mixed, filled_like(graph, mixed));
    Edges results = states.empty() ? Edges() : Edges{next};
    for (int64_t rows = choices.between(states.empty() ? 1 : 0, 2); rows > 0; --rows) {
      results.push_back(choices.chance(1, 4) ? given[states.size()] : filler(graph, next));
      places.push_back(draw_place(results.back().rank() + 1));
      ways.push_back(choices.between(0, 1));
    }
    return results;
  };
  const Subgraph body = graph.subgraph(Edges(states.size() + sequences.size(), step), fill);
  Attributes attributes = {{"body", body}, {"num_scan_inputs", std::ssize(sequences)}};
  Integers directions(sequences.size());
  std::ranges::generate(directions, [&] { return choices.between(0, 1); });
  maybe(graph, attributes, has_batches ? "directions" : "scan_input_directions", directions);
  Edges inputs = joined(states, sequences);
  if (has_batches) {
    const auto length = [&] { return static_cast<double>(choices.between(1, x.shape[1])); };
    inputs.insert(inputs.begin(), choices.chance(1, 2) ? Edge()
                                                       : graph.numbers(Type::I64, {x.shape[0]},
                                                                       {length(), length()}));
  } else {
    if (axis != 0) attributes["scan_input_axes"] = Integers(sequences.size(), axis);
    if (!places.empty()) maybe(graph, attributes, "scan_output_axes", places);
    if (!ways.empty()) maybe(graph, attributes, "scan_output_directions", ways);
  }
  graph.add("Scan", inputs, attributes, body->outputs.size());
}

constexpr auto control_flow_table = std::to_array<Recipe>({
    {"Loop", add_loop, 11, 16},
    {"Scan", add_scan, 8, 6},
});

}  // namespace

void add_branch_on_data(GraphBuilder& graph) {
  Choices& choices = graph.choices();
  const Edge x = carried_operand(graph);
  const Edge condition =
      choices.chance(1, 2) ? sign_of_first(graph, x) : graph.input(Type::Bool, {});
  const bool has_two = choices.chance(1, 3);
  const auto fill = [&](const Edges&) {
    const Edge y = step_from(graph, x, filled_like(graph, x));
    Edges results = {x.rank() > 0 && choices.chance(1, 3) ? resized(graph, y, x) : y};
    if (has_two) results.push_back(step_from(graph, y, x));
    return results;
  };
  const Subgraph then = graph.subgraph({}, fill);
  const Subgraph otherwise = graph.subgraph({}, fill);
  graph.add("If", {condition}, {{"then_branch", then}, {"else_branch", otherwise}},
            then->outputs.size());
}

std::span<const Recipe> control_flow_recipes() {
  return control_flow_table;
}

}  // namespace tilesmith::fuzz
