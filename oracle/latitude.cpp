#include "oracle/latitude.h"

#include <algorithm>

#include "ir/operators.h"

namespace tilesmith::oracle {
namespace {

constexpr double least_normal = std::numeric_limits<float>::min();

}  // namespace

Latitude opencl_latitude(bool rounds_division, bool keeps_subnormals) {
  return {.divide = rounds_division ? 0 : 2.5,
          .sqrt = rounds_division ? 0.0 : 3.0,
          .tanh = 5,
          .erf = 16,
          .flushes = !keeps_subnormals};
}

Enclosure loosened(const Latitude& latitude, Op op, Type type, Enclosure x) {
  if (!x.has_numbers()) return x;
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
    x.sum = {};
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
