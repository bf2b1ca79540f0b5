// output Y[n<2, c<8]: f32 = select(X[n, c] < 0.0, X[n, c] * 0.01, X[n, c])

#include "onnx/operators/activation.h"

#include <numbers>

#include "onnx/operators/elementwise.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reshape.h"

namespace tilesmith {
namespace {

Outputs relu(NodeContext& node) {
  return map(node, Domain::Number, [](Expr x) { return max(x, 0); });
}

Outputs leaky_relu(NodeContext& node) {
  const double alpha = node.real("alpha", 0.01);
  return map(node, Domain::Float,
             [&](Expr x) { return select(lt(x, 0), x * literal_like(x, alpha), x); });
}

Outputs parametric_relu(NodeContext& node) {
  const Value x = node.input(0, Domain::Number);
  Value slope = node.input_like(1, 0);
  // Before opset 7 nothing is broadcast, and a list has a slope for each channel.
  if (node.opset() < 7 && slope.rank() == 1 && x.rank() > 2) {
    slope = reshaped(node, slope, joined(slope.shape, Extents(x.rank() - 2, 1)));
  }
  return {node.compute(x.shape, [&](Indices i) {
    return select(lt(x[i], 0), x[i] * broadcast(slope, x.shape, i), x[i]);
  })};
}

Outputs thresholded_relu(NodeContext& node) {
  const double alpha = node.real("alpha", 1);
  return map(node, Domain::Float,
             [&](Expr x) { return select(gt(x, literal_like(x, alpha)), x, 0); });
}

Outputs shrink(NodeContext& node) {
  const double bias = node.real("bias", 0);
  const double limit = node.real("lambd", 0.5);
  return map(node, Domain::Number, [&](Expr number) {
    return through_float(number, [&](Expr x) {
      return select(lt(x, literal_like(x, -limit)), x + literal_like(x, bias),
                    select(gt(x, literal_like(x, limit)), x - literal_like(x, bias), 0));
    });
  });
}

Outputs elu(NodeContext& node) {
  const double alpha = node.real("alpha", 1);
  return map(node, Domain::Float, [&](Expr x) { return exponential_unit(x, alpha, x); });
}

Outputs celu(NodeContext& node) {
  const double alpha = node.real("alpha", 1);
  return map(node, Domain::Float, [&](Expr x) {
    return exponential_unit(x, alpha, quotient(x, literal_like(x, alpha)));
  });
}

Outputs selu(NodeContext& node) {
  const double alpha = node.real("alpha", 1.67326319217681884765625);
  const double gamma = node.real("gamma", 1.05070102214813232421875);
  return map(node, Domain::Float,
             [&](Expr x) { return exponential_unit(x, alpha, x) * literal_like(x, gamma); });
}

Outputs gelu(NodeContext& node) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::sqrt2;
  const bool by_tanh = node.choice("approximate", {"none", "tanh"}) == "tanh";
  return map(node, Domain::Float, [&](Expr x) {
    const Expr cubic = x + raised(x, 3) * literal_like(x, 0.044715);
    const Expr step = by_tanh ? make(Op::Tanh, {cubic * literal_like(x, sqrt2 * inv_sqrtpi)})
                              : make(Op::Erf, {x * literal_like(x, sqrt2 / 2)});
    return x * literal_like(x, 0.5) * (step + 1);
  });
}

/// The power never overflows, since a large `x` may bring the product back into range.
Outputs swish(NodeContext& node) {
  const double alpha = node.real("alpha", 1);
  return map(node, Domain::Float, [&](Expr x) {
    const Expr gate = x * literal_like(x, alpha);
    const Expr power = make(Op::Exp, {-make(Op::Abs, {gate})});
    return quotient(select(lt(gate, 0), x * power, x), power + 1);
  });
}

/// tanh(log(u)) is (u^2 - 1) / (u^2 + 1), and here u is 1 + exp(x). From 20 on, that is 1 even in
/// f64.
Expr mish(Expr x) {
  const Expr power = make(Op::Exp, {min(x, 20)});
  const Expr excess = power * (power + 2);
  return x * quotient(excess, excess + 2);
}

Outputs hard_sigmoid(NodeContext& node) {
  const double alpha = node.real("alpha", 0.2);
  const double beta = node.real("beta", 0.5);
  return map(node, Domain::Float, [&](Expr x) { return ramp(x, alpha, beta); });
}

Expr hard_swish(Expr x) {
  return x * ramp(x, 1.0 / 6, 0.5);
}

using enum OnnxOperator::Halves;

constexpr auto activation_family = std::to_array<OnnxOperator>({
    {"Celu", celu, InF32},
    {"Elu", elu, InF32},
    {"Gelu", gelu, InF32},
    {"HardSigmoid", hard_sigmoid, InF32},
    {"HardSwish", formula<hard_swish>, InF32},
    {"LeakyRelu", leaky_relu, InF32},
    {"Mish", formula<mish>, InF32},
    {"PRelu", parametric_relu},
    {"Relu", relu},
    {"Selu", selu, InF32},
    {"Shrink", shrink, InF32},
    {"Sigmoid", formula<sigmoid>, InF32},
    {"Softplus", formula<softplus>, InF32},
    {"Softsign", formula<softsign>, InF32},
    {"Swish", swish, InF32},
    {"ThresholdedRelu", thresholded_relu, InF32},
});

}  // namespace

Expr exponential_unit(Expr x, double alpha, Expr exponent) {
  return select(gt(x, 0), x, make(Op::Expm1, {exponent}) * literal_like(x, alpha));
}

Expr ramp(Expr x, double slope, double offset) {
  return max(min(x * literal_like(x, slope) + literal_like(x, offset), 1), 0);
}

Expr sigmoid(Expr x) {
  return quotient(literal_like(x, 1), make(Op::Exp, {-x}) + 1);
}

Expr softplus(Expr x) {
  return max(x, 0) + make(Op::Log1p, {make(Op::Exp, {-make(Op::Abs, {x})})});
}

Expr softsign(Expr x) {
  return quotient(x, make(Op::Abs, {x}) + 1);
}

std::span<const OnnxOperator> activation_operators() {
  return activation_family;
}

}  // namespace tilesmith
