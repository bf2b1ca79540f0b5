// `fmod` of floats, exactly.
//
// While |x / y| is below 2^23, every whole number near it is a float. So the rounded quotient
// truncates to the true one, or to one more. Its product with y has at most 47 bits, so in doubles
// the remainder is exact. That is a multiple of y's last place and no larger than y, or else x
// itself, so it is a float too. If it is negative, the quotient was one too large.

#include <cfloat>

#include "codegen/elementary/functions.h"

namespace tilesmith::elementary {

Real fmod(Real x, Real y) {
  const Real size = abs(x);
  const Real divisor = abs(y);
  const Real ratio = size / divisor;
  const Condition is_modest = ratio < 0x1p23;
  const Real wide = size.as_double();
  const Real quotient = wide.from_integer(select(!is_modest, 0, ratio).truncated());
  // An infinite divisor has the quotient 0, and their product must be 0.
  const Real rest =
      multiply_add(-quotient, at_most(divisor, FLT_MAX).as_double(), wide).rounded_like(x);
  const Real usual = with_sign_of(x, select(rest < 0, rest + divisor, rest));
  // Lanes that are masked off often divide by 0, and should not cost a call.
  const Condition is_defined = (divisor > 0) & (size < INFINITY);
  return unless_rare(select(!is_defined, NAN, usual), is_defined & !is_modest, Op::Fmod, {x, y});
}

}  // namespace tilesmith::elementary
