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

/// One element of a state, at one time step.
struct Cell {
  Expr direction;
  Expr batch;
  Expr unit;
  Expr time;  ///< Its index in the input.

  Expr of(const Value& state) const { return state[std::array{direction, batch, unit}]; }
};

/// The products of a state with the weights of some gates.
struct GateProducts {
  Value sums;
  int64_t first_gate;
};

/// Defines a tensor that is shaped like a state.
using ForCells = std::function<Value(const std::function<Expr(const Cell&)>&)>;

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
                 .is_reversed = {direction == "reverse"},
                 .lengths = node.optional_input(4, Domain::Integer)};
    batch_ = x.shape[is_batch_first_ ? 0 : 1];
    if (direction == "bidirectional") timeline_.is_reversed.push_back(true);
    functions_ = gate_functions_of(node, usual_functions, timeline_.is_reversed.size());
    clip_ = node.attribute<double>("clip");
    if (const std::optional<Value>& lengths = timeline_.lengths) {
      require_shape(*lengths, "sequence_lens", {batch_});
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
    inputs_ =
        node.reduce({directions(), x.shape[0], x.shape[1], units}, Reducer::Sum, {x.shape[2]},
                    [&](Indices i, Indices r) {
                      return x[std::array{i[1], i[2], r[0]}] * w[std::array{i[0], i[3], r[0]}];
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

  /// From the input at `place`, or else 0.
  Value initial_state(size_t place, std::string_view name) const {
    const std::optional<Value> given = optional_input(place, name, state_shape());
    if (!given) return node_.zeros(weights_.type, {directions(), batch_, hidden_});
    return is_batch_first_ ? node_.apply("Transpose", {given}, {{"perm", Integers{1, 0, 2}}})
                           : *given;
  }

  GateProducts products(const Value& state, int64_t first_gate, int64_t gates) const {
    const auto term = [&](Indices i, Indices r) {
      return state[std::array{i[0], i[1], r[0]}] *
             weights_[std::array{i[0], plus(i[2], hidden_ * first_gate), r[0]}];
    };
    return {node_.reduce({directions(), batch_, hidden_ * gates}, Reducer::Sum, {hidden_}, term),
            first_gate};
  }

  /// Its index among the rows of all gates.
  Expr row(const Cell& cell, int64_t gate) const { return cell.unit + (hidden_ * gate); }

  /// The input's product for a gate, with its bias.
  Expr from_input(const Cell& cell, int64_t gate) const {
    const auto [outer, inner] =
        is_batch_first_ ? std::pair(cell.batch, cell.time) : std::pair(cell.time, cell.batch);
    const Expr product = inputs_[std::array{cell.direction, outer, inner, row(cell, gate)}];
    return biases_ ? product + (*biases_)[std::array{cell.direction, row(cell, gate)}] : product;
  }

  /// Likewise the hidden state's.
  Expr from_state(const Cell& cell, int64_t gate, const GateProducts& products) const {
    const Expr product =
        products
            .sums[std::array{cell.direction, cell.batch, row(cell, gate - products.first_gate)}];
    if (!biases_) return product;
    return product + (*biases_)[std::array{cell.direction, row(cell, gate) + weights_.shape[1]}];
  }

  Expr gate_sum(const Cell& cell, int64_t gate, const GateProducts& products) const {
    return from_input(cell, gate) + from_state(cell, gate, products);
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

  /// All values of the first state, and then the last value of each.
  Outputs results(const Outputs& initial,
                  const std::function<Outputs(const Outputs&, const ForCells&)>& step) const {
    const Recurrence recurrence(node_, timeline_, initial,
                                [&](const Outputs& states, const auto& time) {
                                  return step(states, [&](const auto& element) {
                                    return node_.compute(states[0].shape, [&](Indices i) {
                                      return element({i[0], i[1], i[2], time(i[0])});
                                    });
                                  });
                                });
    const Extents shape = is_batch_first_ ? Extents{batch_, timeline_.steps, directions(), hidden_}
                                          : Extents{timeline_.steps, directions(), batch_, hidden_};
    Outputs outputs = {node_.compute(shape, [&](Indices i) {
      return is_batch_first_ ? recurrence.at(i[2], i[1], i[0], i[3])
                             : recurrence.at(i[1], i[0], i[2], i[3]);
    })};
    for (size_t state = 0; state < initial.size(); ++state) {
      outputs.push_back(node_.compute(state_shape(), [&](Indices i) {
        return is_batch_first_ ? recurrence.last(state, i[1], i[0], i[2])
                               : recurrence.last(state, i[0], i[1], i[2]);
      }));
    }
    return outputs;
  }

 private:
  Extents state_shape() const {
    return is_batch_first_ ? Extents{batch_, directions(), hidden_}
                           : Extents{directions(), batch_, hidden_};
  }

  NodeContext& node_;
  bool is_batch_first_;
  Timeline timeline_;
  Extent batch_;
  Extent hidden_;
  std::vector<GateFunction> functions_;
  std::optional<double> clip_;
  Value weights_;
  std::optional<Value> biases_;
  Value inputs_;
};

Outputs rnn(NodeContext& node) {
  const RecurrentLayer layer(node, 1, {"Tanh"});
  const auto step = [&](const Outputs& states, const ForCells& for_cells) -> Outputs {
    const GateProducts products = layer.products(states[0], 0, 1);
    return {for_cells(
        [&](const Cell& cell) { return layer.gated(cell, 0, layer.gate_sum(cell, 0, products)); })};
  };
  return layer.results({layer.initial_state(5, "initial_h")}, step);
}

Outputs gru(NodeContext& node) {
  enum : uint8_t { Update, Reset, Candidate, Gates };
  const RecurrentLayer layer(node, Gates, {"Sigmoid", "Tanh"});
  // Otherwise the hidden state is reset before the candidate's product, which has to wait for that.
  const bool resets_product = node.flag("linear_before_reset");
  const auto step = [&](const Outputs& states, const ForCells& for_cells) -> Outputs {
    const Value& hidden = states[0];
    const GateProducts early = layer.products(hidden, 0, resets_product ? Gates : Candidate);
    const auto gate = [&](const Cell& cell, int64_t which) {
      return layer.gated(cell, 0, layer.gate_sum(cell, which, early));
    };
    const auto reset = [&](const Cell& cell) { return gate(cell, Reset) * cell.of(hidden); };
    const GateProducts late =
        resets_product ? early : layer.products(for_cells(reset), Candidate, 1);
    return {for_cells([&](const Cell& cell) {
      const Expr recalled = layer.from_state(cell, Candidate, late);
      const Expr candidate =
          layer.gated(cell, 1,
                      layer.from_input(cell, Candidate) +
                          (resets_product ? gate(cell, Reset) * recalled : recalled));
      const Expr kept = gate(cell, Update);
      return (-kept + 1) * candidate + kept * cell.of(hidden);
    })};
  };
  return layer.results({layer.initial_state(5, "initial_h")}, step);
}

Outputs lstm(NodeContext& node) {
  enum : uint8_t { Input, Output, Forget, Candidate, Gates };
  const RecurrentLayer layer(node, Gates, {"Sigmoid", "Tanh", "Tanh"});
  const bool is_coupled = node.flag("input_forget");
  const std::optional<Value> peepholes =
      layer.optional_input(7, "P", {layer.directions(), layer.hidden() * 3});
  const auto step = [&](const Outputs& states, const ForCells& for_cells) -> Outputs {
    const GateProducts products = layer.products(states[0], 0, Gates);
    const auto gate = [&](const Cell& cell, int64_t which, const Value& memory) {
      Expr sum = layer.gate_sum(cell, which, products);
      if (peepholes)
        sum = sum +
              (*peepholes)[std::array{cell.direction, layer.row(cell, which)}] * cell.of(memory);
      return layer.gated(cell, 0, sum);
    };
    const Value& old = states[1];
    const Value memory = for_cells([&](const Cell& cell) {
      const Expr admitted = gate(cell, Input, old);
      const Expr kept = is_coupled ? -admitted + 1 : gate(cell, Forget, old);
      return kept * cell.of(old) +
             admitted * layer.gated(cell, 1, layer.gate_sum(cell, Candidate, products));
    });
    const Value hidden = for_cells([&](const Cell& cell) {
      return gate(cell, Output, memory) * layer.activated(cell, 2, cell.of(memory));
    });
    return {hidden, memory};
  };
  return layer.results({layer.initial_state(5, "initial_h"), layer.initial_state(6, "initial_c")},
                       step);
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
