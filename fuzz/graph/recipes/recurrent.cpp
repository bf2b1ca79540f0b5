// Recurrent layers.

#include <algorithm>
#include <map>

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

/// Each activation that takes a parameter gets one, unless all have a default.
void draw_gate_functions(GraphBuilder& graph, Attributes& attributes, int64_t count) {
  static const std::map<std::string, int> parameters = {
      {"Affine", 2},   {"Elu", 1},        {"HardSigmoid", 2},    {"LeakyRelu", 1},
      {"Relu", 0},     {"ScaledTanh", 2}, {"Sigmoid", 0},        {"Softplus", 0},
      {"Softsign", 0}, {"Tanh", 0},       {"ThresholdedRelu", 1}};
  Choices& choices = graph.choices();
  std::vector<std::string> names;
  std::vector<double> alphas;
  std::vector<double> betas;
  bool has_defaults = true;
  while (std::ssize(names) < count) {
    const auto& [name, taken] =
        *std::next(parameters.begin(), choices.between(0, std::ssize(parameters) - 1));
    names.push_back(name);
    has_defaults = has_defaults && name != "ScaledTanh";
    if (taken > 0) alphas.push_back(choices.pick({0.140625, 0.34375, 1.078125}));
    if (taken > 1) betas.push_back(choices.pick({0.21875, 0.59375}));
  }
  attributes["activations"] = names;
  if (has_defaults && choices.chance(1, 4)) return;
  if (!alphas.empty()) attributes["activation_alpha"] = alphas;
  if (!betas.empty()) attributes["activation_beta"] = betas;
}

void recurrent_layer(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const bool is_lstm = op.ends_with("LSTM");
  const bool is_quantized = op.starts_with("com.microsoft");
  const int64_t gates = is_lstm ? 4 : op == "GRU" ? 3 : 1;
  const Type type = is_quantized ? Type::F32 : graph.draw_type(Domain::Float);
  const Shape shape = {choices.between(1, 4), choices.between(1, 3), choices.between(1, 5)};
  const Edge x = graph.tensor(type, shape);
  const int64_t hidden = choices.pick({1, 2, 3, 5, 8, 17});

  Attributes attributes = {{"hidden_size", hidden}};
  const std::string direction = choices.pick({"forward", "forward", "reverse", "bidirectional"});
  if (direction != "forward" || choices.chance(1, 2)) attributes["direction"] = direction;
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  if (!is_quantized && choices.chance(1, 2))
    maybe(graph, attributes, "layout", draw_flag(graph), 14);
  if (choices.chance(1, 4)) attributes["clip"] = choices.pick({0.75, 2.5});
  if (choices.chance(1, 3))
    draw_gate_functions(graph, attributes, directions * std::max<int64_t>(gates - 1, 1));
  if (op == "GRU") maybe(graph, attributes, "linear_before_reset", draw_flag(graph));
  if (is_lstm && choices.chance(1, 3)) attributes["input_forget"] = draw_flag(graph);

  const bool is_batch_first = integer_or(attributes, "layout", 0) == 1;
  const int64_t batch = shape[is_batch_first ? 0 : 1];
  const int64_t steps = shape[is_batch_first ? 1 : 0];
  const Type byte = draw_byte(graph);
  const auto matrix = [&](int64_t depth) {
    return is_quantized ? graph.weights(byte, {directions, depth, gates * hidden})
                        : graph.weights(type, {directions, gates * hidden, depth});
  };
  const auto perhaps = [&](const Shape& wanted) {
    return choices.chance(1, 2) ? graph.tensor(type, wanted) : Edge();
  };
  const Shape state =
      is_batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  std::vector<double> lengths(batch);
  for (double& length : lengths) length = static_cast<double>(choices.between(0, steps));
  std::vector inputs = {x,
                        matrix(shape[2]),
                        matrix(hidden),
                        perhaps({directions, 2 * gates * hidden}),
                        choices.chance(1, 3) ? graph.numbers(Type::I32, {batch}, lengths) : Edge(),
                        perhaps(state)};
  if (is_lstm) inputs = joined(inputs, {perhaps(state), perhaps({directions, 3 * hidden})});
  for (int matrices = 0; is_quantized && matrices < 2; ++matrices) {
    const Shape each = choices.pick({Shape{directions}, Shape{directions, gates * hidden}});
    // The runtime takes one zero point for all, which for i8 is 0.
    inputs = joined(inputs, {draw_scale(graph, each),
                             graph.numbers(byte, each, {byte == Type::U8 ? 121.0 : 0.0})});
  }
  graph.add(op, inputs, attributes, choices.between(1, is_lstm ? 3 : 2));
}

constexpr auto recurrent_table = std::to_array<Recipe>({
    {"GRU", recurrent_layer, 7, 3},
    {"LSTM", recurrent_layer, 7, 3},
    {"RNN", recurrent_layer},
    {"com.microsoft.DynamicQuantizeLSTM", recurrent_layer, 7, 1},
});

}  // namespace

std::span<const Recipe> recurrent_recipes() {
  return recurrent_table;
}

}  // namespace tilesmith::fuzz
