// `fmod` of floats, exactly.
//
// While |x / y| is below 2^23, every whole number near it is a float. So the rounded quotient
// truncates to the true one, or to one more. What that leaves of x is x itself, or a multiple of
// y's last place that is no larger than y, and so a float. It comes out exactly if the product is
// not rounded: in a fused multiply-add, or in doubles. If it is negative, the quotient was too
// large.

#include <cfloat>

#include "codegen/elementary/functions.h"

namespace tilesmith::elementary {

Real fmod(Real x, Real y, bool fuses) {
  const Real size = abs(x);
  const Real divisor = abs(y);
  const Real ratio = size / divisor;
  const Condition is_modest = ratio < 0x1p23;
  const auto wide = [&](Real value) { return fuses ? value : value.as_double(); };
  const Real dividend = wide(size);
  const Real quotient = dividend.from_integer(select(!is_modest, 0, ratio).truncated());
  // An infinite divisor has the quotient 0, and their product must be 0.
  const Real rest =
      multiply_add(-quotient, wide(at_most(divisor, FLT_MAX)), dividend).rounded_like(x);
  const Real usual = with_sign_of(x, select(rest < 0, rest + divisor, rest));
  // Lanes that are masked off often divide by 0, and should not cost a call.
  const Condition is_defined = (divisor > 0) & (size < HUGE_VAL);
  return unless_rare(select(!is_defined, NAN, usual), is_defined & !is_modest, Op::Fmod, {x, y});
}

}  // namespace tilesmith::elementary
