// Canonical forms of division by a positive constant.
#pragma once

#include <optional>

#include "arith/context.h"

namespace tilesmith::arith {

/// An equal expression that is one step nearer to canonical, or null. In a canonical `u // c` or
/// `u % c`, the numbers of `u` are smaller than `c`, its heaviest term is positive, and a digit is
/// written `u // a % b`. Under truncation only the sign and a common factor can be taken out.
Expr reduce_division(Context& context, Expr e);

/// A sum as `base * high + low`, with 0 <= low < base.
struct Digits {
  Wide base;
  Sum high;
  Sum low;
};

/// The split with the largest base above 1 that divides `multiple`. Every base divides 0.
std::optional<Digits> split_digits(Context& context, const Sum& sum, Wide multiple);

}  // namespace tilesmith::arith
