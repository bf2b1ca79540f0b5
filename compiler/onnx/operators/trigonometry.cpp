// Circular and hyperbolic functions. Those that the language lacks are written in forms that keep
// their accuracy near zero and at the ends of their domains.
//
// output Y[i<8]: f32 = sin(X[i]) / cos(X[i])

#include <numbers>

#include "onnx/operators/elementwise.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// From here on, `x * x + 1` is `x * x` even in f64.
constexpr int64_t huge = int64_t{1} << 28;

Expr call(Op function, Expr x) {
  return make(function, {x});
}

/// An odd function, from its values for arguments that are not negative.
Expr odd(Expr x, Expr (*function)(Expr)) {
  const Expr size = function(call(Op::Abs, x));
  return select(lt(x, 0), -size, size);
}

Expr tan(Expr x) {
  return quotient(call(Op::Sin, x), call(Op::Cos, x));
}

Expr asin(Expr x) {
  return call(Op::Atan, quotient(x, call(Op::Sqrt, (literal_like(x, 1) - x) * (x + 1))));
}

Expr acos(Expr x) {
  return call(Op::Atan, call(Op::Sqrt, quotient(literal_like(x, 1) - x, x + 1))) * 2;
}

/// `exp(x) / 2`, which is finite for a little longer than `exp(x)` is.
Expr half_exp(Expr x) {
  const Expr root = call(Op::Exp, x * literal_like(x, 0.5));
  return root * literal_like(x, 0.5) * root;
}

Expr sinh(Expr x) {
  return odd(x, [](Expr size) {
    const Expr grown = call(Op::Expm1, size);
    return select(lt(size, 20), quotient(grown + quotient(grown, grown + 1), 2), half_exp(size));
  });
}

Expr cosh(Expr x) {
  const Expr half = half_exp(call(Op::Abs, x));
  return half + quotient(literal_like(x, 0.25), half);
}

/// log(1 + excess), where that sum is `x` plus the root of nearly its square. For a huge `x` the
/// square may have overflowed, but the result is then log(2 * x).
Expr log_with_root(Expr x, Expr excess) {
  const Expr is_huge = ge(x, huge);
  return call(Op::Log1p, select(is_huge, x - 1, excess)) +
         select(is_huge, literal_like(x, std::numbers::ln2), 0);
}

Expr asinh(Expr x) {
  return odd(x, [](Expr size) {
    const Expr square = size * size;
    return log_with_root(size, size + quotient(square, call(Op::Sqrt, square + 1) + 1));
  });
}

Expr acosh(Expr x) {
  // The product is negative for every `x` below 1 but -1, where the logarithm has no value either.
  return log_with_root(x, x - 1 + call(Op::Sqrt, (x - 1) * call(Op::Abs, x + 1)));
}

Expr atanh(Expr x) {
  return quotient(call(Op::Log1p, x) - call(Op::Log1p, -x), 2);
}

using enum OnnxOperator::Halves;

constexpr auto trigonometry_family = std::to_array<OnnxOperator>({
    {"Acos", formula<acos>, InF32},
    {"Acosh", formula<acosh>, InF32},
    {"Asin", formula<asin>, InF32},
    {"Asinh", formula<asinh>, InF32},
    {"Atan", direct<Op::Atan>},
    {"Atanh", formula<atanh>, InF32},
    {"Cos", direct<Op::Cos>},
    {"Cosh", formula<cosh>, InF32},
    {"Sin", direct<Op::Sin>},
    {"Sinh", formula<sinh>, InF32},
    {"Tan", formula<tan>, InF32},
    {"Tanh", direct<Op::Tanh>},
});

}  // namespace

std::span<const OnnxOperator> trigonometry_operators() {
  return trigonometry_family;
}

}  // namespace tilesmith
