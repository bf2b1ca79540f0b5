// Nodes that hold other nodes: branches, and calls of the model's own functions.

#include <onnx/onnx_pb.h>

#include "fuzz/graph/recipes.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

Subgraph subgraph_of(std::vector<OnnxNode> nodes) {
  const std::vector<std::string> outputs = nodes.back().outputs;
  return std::make_shared<const OnnxGraph>(
      OnnxGraph{.nodes = std::move(nodes), .outputs = outputs});
}

/// The branches read `x` from outside, and their results may differ in shape.
void branch(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  if (choices.chance(2, 3)) return add_branch_on_data(graph);
  const Edge x = graph.operand({Float});
  const auto draw_branch = [&] {
    const std::string first = graph.fresh_name('b');
    return subgraph_of(
        {{.op = choices.pick({"Neg", "Abs", "Relu"}), .inputs = {x.name}, .outputs = {first}},
         choices.chance(1, 2)
             ? OnnxNode{.op = "Mul", .inputs = {first, x.name}, .outputs = {graph.fresh_name('b')}}
             : OnnxNode{.op = "Transpose", .inputs = {first}, .outputs = {graph.fresh_name('b')}}});
  };
  const Edge condition =
      choices.chance(1, 2)
          ? graph.numbers(Type::Bool, {}, {choices.pick({0.0, 1.0})})
          : graph.add("Equal", {graph.add("Size", {x}),
                                graph.numbers(Type::I64, {1},
                                              {static_cast<double>(element_count(x.shape) +
                                                                   choices.between(0, 1))})});
  graph.add(op, {condition}, {{"then_branch", draw_branch()}, {"else_branch", draw_branch()}});
}

/// One function calls another, and hands on an attribute that may have a default, or no value.
void call(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const auto from = [](const char* name) {
    return AttributeReference{name, onnx::AttributeProto::FLOAT};
  };
  const std::string inner = "local.Inner" + graph.fresh_name('f');
  const std::string outer = std::string(op) + graph.fresh_name('f');
  graph.add_function(inner, {.body = {.inputs = {"a"},
                                      .nodes = {{.op = "LeakyRelu",
                                                 .inputs = {"a"},
                                                 .outputs = {"b"},
                                                 .attributes = {{"alpha", from("slope")}}}},
                                      .outputs = {"b"}},
                             .parameters = {"slope"}});
  OnnxFunction function = {
      .body = {.inputs = {"b", "a"},
               .nodes = {{.op = inner,
                          .inputs = {"b"},
                          .outputs = {"c"},
                          .attributes = {{"slope", from("leak")}}},
                         {.op = "Mul", .inputs = {"c", "a"}, .outputs = {"d"}}},
               .outputs = {"d", "c"}}};
  if (choices.chance(1, 2)) {
    function.defaults = {{"leak", 0.25}};
  } else {
    function.parameters = {"leak"};
  }
  graph.add_function(outer, function);
  const Edge x = graph.operand({Float});
  Attributes attributes;
  maybe(graph, attributes, "leak", choices.pick({0.5, -2.0}));
  graph.add(outer, {x, graph.tensor(x.type, graph.draw_narrower(x.shape))}, attributes,
            choices.between(1, 2));
}

constexpr auto nesting_table = std::to_array<Recipe>({
    {"If", branch, 11, 6},
    {"local.Outer", call, 13},
});

}  // namespace

std::span<const Recipe> nesting_recipes() {
  return nesting_table;
}

}  // namespace tilesmith::fuzz
