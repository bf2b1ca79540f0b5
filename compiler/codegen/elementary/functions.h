// What the files of this folder give one another.
#pragma once

#include "codegen/elementary/real.h"

namespace tilesmith::elementary {

/// With `scales`, the power of two is applied by `ldexp`.
Real exp(Real x, bool scales);
Real expm1(Real x);
Real tanh(Real x);
Real erf(Real x);
Real log(Real x);
Real log1p(Real x);
Real sin_or_cos(Op op, Real x);
Real atan(Real x);

// Of floats only.
Real pow(Real x, Real y);
/// `fuses` says that `multiply_add` is sure to round only once.
Real fmod(Real x, Real y, bool fuses);

/// How accurate a result in doubles has to be. `Float` takes shorter polynomials, and still leaves
/// far less error than rounding to a float will.
enum class Accuracy : uint8_t { Full, Float };

/// exp(x), where that is a normal number.
Real modest_exp(Real x, Accuracy accuracy = Accuracy::Full);

/// log(2) as a sum. The first part has so few bits that its product with any exponent is exact.
inline std::pair<double, double> ln2_parts(Real like) {
  return like.is_double() ? std::pair(0x1.62e42feep-1, 0x1.a39ef35793c76p-33)
                          : std::pair(0x1.62e4p-1, 0x1.7f7d1cp-20);
}

/// The C library's function of the operator's name, a lane at a time.
Real call_library(Op op, std::initializer_list<Real> operands);

/// `usual`, but the C library's result in the lanes that are `rare`. Without any, it is not called.
Real unless_rare(Real usual, Condition rare, Op op, std::initializer_list<Real> operands);

}  // namespace tilesmith::elementary
