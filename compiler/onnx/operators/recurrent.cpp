// `RNN`, `GRU` and `LSTM`. One product gives the inputs of all gates at all time steps, and a
// Recurrence does the rest.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/activation.h"
#include "onnx/operators/gather.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/recurrence.h"

namespace tilesmith {
namespace {

struct GateFunction {
  std::string_view name;
  Expr (*apply)(Expr x, double alpha, double beta);
  /// Whether it takes each, and then its default, or NaN if it has none.
  std::optional<double> alpha = {};
  std::optional<double> beta = {};
};

// clang-format off
constexpr auto gate_functions = std::to_array<GateFunction>({
    {"Affine", [](Expr x, double a, double b) { return x * literal_like(x, a) + literal_like(x, b); }, 1, 0},
    {"Elu", [](Expr x, double a, double) { return exponential_unit(x, a, x); }, 1},
    {"HardSigmoid", ramp, 0.2F, 0.5},
    {"LeakyRelu", [](Expr x, double a, double) { return select(lt(x, 0), x * literal_like(x, a), x); }, 0.01F},
    {"Relu", [](Expr x, double, double) { return max(x, 0); }},
    {"ScaledTanh", [](Expr x, double a, double b) { return make(Op::Tanh, {x * literal_like(x, b)}) * literal_like(x, a); }, NAN, NAN},
    {"Sigmoid", [](Expr x, double, double) { return sigmoid(x); }},
    {"Softplus", [](Expr x, double, double) { return softplus(x); }},
    {"Softsign", [](Expr x, double, double) { return softsign(x); }},
    {"Tanh", [](Expr x, double, double) { return make(Op::Tanh, {x}); }},
    {"ThresholdedRelu", [](Expr x, double a, double) { return select(ge(x, literal_like(x, a)), x, 0); }, 1},
});
// clang-format on

/// Exporters spell the names in either case.
const GateFunction& gate_function_named(const std::string& name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const GateFunction& function : gate_functions) {
    if (std::ranges::equal(function.name, name, {}, lower, lower)) return function;
  }
  throw InputError(fmt::format("there is no activation {:?}", name));
}

/// Those of one direction after those of another, each with its `alpha` and `beta`.
std::vector<GateFunction> gate_functions_of(NodeContext& node,
                                            const std::vector<std::string>& usual,
                                            size_t directions) {
  const auto names =
      node.attribute<std::vector<std::string>>("activations").value_or(joined(usual, usual));
  if (names.size() != usual.size() * directions && names.size() != usual.size() * 2) {
    throw InputError(fmt::format("`activations` has {} names, and not {}", names.size(),
                                 usual.size() * directions));
  }
  std::vector<GateFunction> functions(usual.size() * directions);
  std::ranges::transform(std::span(names).first(functions.size()), functions.begin(),
                         gate_function_named);
  for (const auto& [attribute, parameter] : {std::pair{"activation_alpha", &GateFunction::alpha},
                                             std::pair{"activation_beta", &GateFunction::beta}}) {
    const auto given =
        node.attribute<std::vector<double>>(attribute).value_or(std::vector<double>());
    size_t taken = 0;
    for (GateFunction& function : functions) {
      std::optional<double>& value = function.*parameter;
      if (value && taken < given.size()) value = given[taken++];
      if (value && std::isnan(*value))
        throw InputError(fmt::format("`{}` has no number for {}", attribute, function.name));
    }
  }
  return functions;
}

/// What the three operators read alike.
class RecurrentLayer {
 public:
  RecurrentLayer(NodeContext& node, int64_t gates, const std::vector<std::string>& usual_functions)
      : node_(node), is_batch_first_(node.opset() >= 14 && node.flag("layout")) {
    const Value x = node.input(0, Domain::Float);
    require_exact_rank(x, "X", 3);
    const std::string_view direction =
        node.choice("direction", {"forward", "reverse", "bidirectional"});
    timeline_ = {.steps = x.shape[is_batch_first_ ? 1 : 0],
                 .batch = x.shape[is_batch_first_ ? 0 : 1],
                 .is_reversed = {direction == "reverse"},
                 .lengths = node.optional_input(4, Domain::Integer)};
    if (direction == "bidirectional") timeline_.is_reversed.push_back(true);
    functions_ = gate_functions_of(node, usual_functions, timeline_.is_reversed.size());
    clip_ = node.attribute<double>("clip");
    if (const std::optional<Value>& lengths = timeline_.lengths) {
      require_shape(*lengths, "sequence_lens", {timeline_.batch});
      check_picks(node, lengths->shape, timeline_.steps + 1,
                  [&](Indices n) { return (*lengths)[n]; });
    }

    weights_ = node.input_like(2, 0);
    require_exact_rank(weights_, "R", 3);
    const std::optional<int64_t> declared = node.attribute<int64_t>("hidden_size");
    hidden_ = declared ? Extent(*declared) : weights_.shape[2];
    const Extent units = hidden_ * gates;
    require_shape(weights_, "R", {directions(), units, hidden_});
    biases_ = optional_input(3, "B", {directions(), units * 2});
    const Value w = node.input_like(1, 0);
    require_shape(w, "W", {directions(), units, x.shape[2]});
    inputs_ = node.reduce({directions(), timeline_.batch, timeline_.steps, units}, Reducer::Sum,
                          {x.shape[2]}, [&](Indices i, Indices r) {
                            const Expr element = is_batch_first_ ? x[std::array{i[1], i[2], r[0]}]
                                                                 : x[std::array{i[2], i[1], r[0]}];
                            return element * w[std::array{i[0], i[3], r[0]}];
                          });
  }

  Extent directions() const { return std::ssize(timeline_.is_reversed); }
  const Extent& hidden() const { return hidden_; }

  std::optional<Value> optional_input(size_t place, std::string_view name,
                                      const Extents& shape) const {
    if (!node_.has_input(place)) return std::nullopt;
    Value value = node_.input_like(place, 0);
    require_shape(value, name, shape);
    return value;
  }

  /// The input at `place` is where it starts.
  CellUpdate state(size_t place, std::string_view name,
                   std::function<Expr(const Cell&)> value) const {
    std::optional<Value> initial = optional_input(place, name, state_shape());
    if (initial && is_batch_first_)
      initial = node_.apply("Transpose", {initial}, {{"perm", Integers{1, 0, 2}}});
    return {.value = std::move(value), .is_state = true, .initial = initial};
  }

  /// Its index among the rows of all gates.
  Expr row(const Cell& cell, int64_t gate) const { return cell.unit + (hidden_ * gate); }

  /// The input's product for a gate, with its bias.
  Expr from_input(const Cell& cell, int64_t gate) const {
    const Expr product =
        inputs_[std::array{cell.direction, cell.batch, cell.time, row(cell, gate)}];
    return biases_ ? product + (*biases_)[std::array{cell.direction, row(cell, gate)}] : product;
  }

  /// Likewise the hidden state's, which is in `phase`.
  Expr from_state(const Cell& cell, int64_t gate, size_t phase) const {
    if (!biases_) return cell.latest(phase);
    return cell.latest(phase) +
           (*biases_)[std::array{cell.direction, row(cell, gate) + weights_.shape[1]}];
  }

  Expr gate_sum(const Cell& cell, int64_t gate, size_t phase) const {
    return from_input(cell, gate) + from_state(cell, gate, phase);
  }

  /// By the function at `place` among those of the cell's direction.
  Expr activated(const Cell& cell, size_t place, Expr x) const {
    const auto by = [&](const GateFunction& function) {
      return function.apply(x, function.alpha.value_or(0), function.beta.value_or(0));
    };
    const Expr first = by(functions_[place]);
    if (directions() == 1) return first;
    const Expr second = by(functions_[(functions_.size() / 2) + place]);
    return first == second ? first : select(eq(cell.direction, 0), first, second);
  }

  Expr gated(const Cell& cell, size_t place, Expr sum) const {
    if (clip_) sum = max(min(sum, literal_like(sum, *clip_)), literal_like(sum, -*clip_));
    return activated(cell, place, sum);
  }

  /// All values of the first of `states`, and then the last value of each.
  Outputs results(const std::vector<Phase>& phases, const std::vector<size_t>& states) const {
    const Recurrence recurrence(node_, timeline_, weights_, phases);
    const Extents shape = is_batch_first_
                              ? Extents{timeline_.batch, timeline_.steps, directions(), hidden_}
                              : Extents{timeline_.steps, directions(), timeline_.batch, hidden_};
    Outputs outputs = {node_.compute(shape, [&](Indices i) {
      return is_batch_first_ ? recurrence.at(states[0], i[2], i[1], i[0], i[3])
                             : recurrence.at(states[0], i[1], i[0], i[2], i[3]);
    })};
    for (const size_t state : states) {
      outputs.push_back(node_.compute(state_shape(), [&](Indices i) {
        return is_batch_first_ ? recurrence.last(state, i[1], i[0], i[2])
                               : recurrence.last(state, i[0], i[1], i[2]);
      }));
    }
    return outputs;
  }

 private:
  Extents state_shape() const {
    return is_batch_first_ ? Extents{timeline_.batch, directions(), hidden_}
                           : Extents{directions(), timeline_.batch, hidden_};
  }

  NodeContext& node_;
  bool is_batch_first_;
  Timeline timeline_;
  Extent hidden_;
  std::vector<GateFunction> functions_;
  std::optional<double> clip_;
  Value weights_;
  std::optional<Value> biases_;
  Value inputs_;
};

Outputs rnn(NodeContext& node) {
  enum : uint8_t { Sum, Hidden };
  const RecurrentLayer layer(node, 1, {"Tanh"});
  const auto hidden = [&](const Cell& cell) {
    return layer.gated(cell, 0, layer.gate_sum(cell, 0, Sum));
  };
  return layer.results({GateProduct{0, Hidden}, layer.state(5, "initial_h", hidden)}, {Hidden});
}

Outputs gru(NodeContext& node) {
  // The first two phases are the products of these gates.
  enum : uint8_t { Update, Reset, Candidate };
  const RecurrentLayer layer(node, 3, {"Sigmoid", "Tanh"});
  // Otherwise a phase resets the hidden state before the last product.
  const bool resets_product = node.flag("linear_before_reset");
  const size_t product = resets_product ? 2 : 3;
  const size_t hidden = product + 1;
  const auto gate = [&](const Cell& cell, int64_t which) {
    return layer.gated(cell, 0, layer.gate_sum(cell, which, which));
  };

  std::vector<Phase> phases = {GateProduct{Update, hidden}, GateProduct{Reset, hidden}};
  if (!resets_product)
    phases.emplace_back(
        CellUpdate{[&](const Cell& cell) { return gate(cell, Reset) * cell.latest(hidden); }});
  phases.emplace_back(GateProduct{Candidate, resets_product ? hidden : product - 1});
  phases.emplace_back(layer.state(5, "initial_h", [&](const Cell& cell) {
    const Expr recalled = layer.from_state(cell, Candidate, product);
    const Expr candidate =
        layer.gated(cell, 1,
                    layer.from_input(cell, Candidate) +
                        (resets_product ? gate(cell, Reset) * recalled : recalled));
    const Expr kept = gate(cell, Update);
    return (-kept + 1) * candidate + kept * cell.latest(hidden);
  }));
  return layer.results(phases, {hidden});
}

Outputs lstm(NodeContext& node) {
  // The phases. The first four are the products of those gates.
  enum : uint8_t { Input, Output, Forget, Candidate, Memory, Hidden };
  const RecurrentLayer layer(node, 4, {"Sigmoid", "Tanh", "Tanh"});
  const bool is_coupled = node.flag("input_forget");
  const std::optional<Value> peepholes =
      layer.optional_input(7, "P", {layer.directions(), layer.hidden() * 3});
  const auto gate = [&](const Cell& cell, int64_t which) {
    Expr sum = layer.gate_sum(cell, which, which);
    if (peepholes)
      sum = sum +
            (*peepholes)[std::array{cell.direction, layer.row(cell, which)}] * cell.latest(Memory);
    return layer.gated(cell, 0, sum);
  };
  const auto memory = [&](const Cell& cell) {
    const Expr kept = is_coupled ? -gate(cell, Input) + 1 : gate(cell, Forget);
    return kept * cell.latest(Memory) +
           gate(cell, Input) * layer.gated(cell, 1, layer.gate_sum(cell, Candidate, Candidate));
  };
  const auto hidden = [&](const Cell& cell) {
    return gate(cell, Output) * layer.activated(cell, 2, cell.latest(Memory));
  };
  return layer.results({GateProduct{Input, Hidden}, GateProduct{Output, Hidden},
                        GateProduct{Forget, Hidden}, GateProduct{Candidate, Hidden},
                        layer.state(6, "initial_c", memory), layer.state(5, "initial_h", hidden)},
                       {Hidden, Memory});
}

using enum OnnxOperator::Halves;

constexpr auto recurrent_family = std::to_array<OnnxOperator>({
    {"GRU", gru, InF32},
    {"LSTM", lstm, InF32},
    {"RNN", rnn, InF32},
});

}  // namespace

std::span<const OnnxOperator> recurrent_operators() {
  return recurrent_family;
}

}  // namespace tilesmith
