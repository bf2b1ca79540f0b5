#include "oracle/semantics/latitude.h"

#include <algorithm>

#include "ir/operators.h"

namespace tilesmith::oracle {
namespace {

constexpr double least_normal = std::numeric_limits<float>::min();

Enclosure loosened_for_another(Op op, Type type, Enclosure x) {
  const bool is_short = size_of(type) == 2;
  const bool is_function = op >= Op::Neg && operator_of(op).ulps > 0.5;
  const bool rounds = op == Op::Cast || (op >= Op::Neg && operator_of(op).ulps > 0);
  const double ulps = is_function                       ? (is_short ? 4 : 64)
                      : op == Op::Div || op == Op::Sqrt ? 2
                      : (is_short && rounds) || (op == Op::Mul && x.is_rounded_product) ? 1
                                                                                        : 0;
  // An approximation of a function is often good only in absolute terms.
  const auto error = [&](double end) {
    return ulps * spacing(type, std::max(std::abs(end), is_function ? 1.0 : 0.0));
  };
  const Enclosure own = x;
  if (ulps > 0 && std::isfinite(own.low)) x.include(nearest(type, own.low - error(own.low)));
  if (ulps > 0 && std::isfinite(own.high)) x.include(nearest(type, own.high + error(own.high)));
  // None of those changes a sign, which a root or a logarithm would make much of.
  if (!is_function || op == Op::Exp || op == Op::Pow) {
    if (own.low >= 0) x.low = std::max(x.low, 0.0);
    if (own.high <= 0) x.high = std::min(x.high, 0.0);
  }
  x.forget_sign_of_zero();
  return x;
}

}  // namespace

Latitude opencl_latitude(bool rounds_division, bool keeps_subnormals) {
  return {.divide = rounds_division ? 0 : 2.5,
          .sqrt = rounds_division ? 0.0 : 3.0,
          .tanh = 5,
          .erf = 16,
          .flushes = !keeps_subnormals};
}

Type accumulator_of(const Latitude& latitude, Type type) {
  return size_of(type) == 2 && !latitude.is_foreign ? Type::F32 : type;
}

int64_t depth_of(const Latitude& latitude, const Definition& sum) {
  if (!latitude.adds_in_blocks || sum.reducer != Reducer::Sum || !is_float(sum.value.type()) ||
      sum.value.type() == Type::F64 || work_of(sum) == 0 || sum.step) {
    return INT64_MAX;
  }
  const auto terms = static_cast<double>(element_count(extents_of(sum.reduction_axes)));
  if (terms <= 8192) return INT64_MAX;
  // So many roundings of f32 come to 1e-5.
  return 167 + (8 * static_cast<int64_t>(std::ceil(std::max(std::log2(terms) - 26, 0.0))));
}

Enclosure loosened(const Latitude& latitude, Op op, Type type, Enclosure x) {
  if (!x.has_numbers()) return x;
  if (latitude.is_foreign) return loosened_for_another(op, type, x);
  const Type computed = type == Type::F64 ? type : Type::F32;
  const double ulps = op == Op::Tanh      ? latitude.tanh
                      : op == Op::Erf     ? latitude.erf
                      : type == Type::F64 ? 0
                      : op == Op::Div     ? latitude.divide
                      : op == Op::Sqrt    ? latitude.sqrt
                                          : 0;
  if (ulps > 0) {
    // Half a unit was the rounding of a true value that is no longer at hand. It may have been that
    // of a narrower type.
    const double own = operator_of(op).ulps;
    const auto error = [&](double end) {
      return (((own > 0.5 ? ulps - own : ulps + 0.5) * spacing(computed, end))) +
             (computed == type ? 0 : spacing(type, end));
    };
    if (std::isfinite(x.low)) x.include(nearest(type, x.low - error(x.low)));
    if (std::isfinite(x.high)) x.include(nearest(type, x.high + error(x.high)));
  }
  if (latitude.flushes && computed == Type::F32 && x.low < least_normal && x.high > -least_normal &&
      !x.is_zero()) {
    x.include(-0.0);
    x.include(0.0);
  }
  return x;
}

Enclosure loosened_sum(const Latitude& latitude, Type type, int64_t terms, Enclosure x) {
  if (!latitude.flushes || type == Type::F64 || !x.has_numbers()) return x;
  const double lost = static_cast<double>(terms) * least_normal;
  x.include(nearest(type, x.low - lost));
  x.include(nearest(type, x.high + lost));
  return x;
}

}  // namespace tilesmith::oracle
