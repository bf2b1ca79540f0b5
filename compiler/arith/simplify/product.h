// Products of two indices, neither of which is a constant.
#pragma once

#include "arith/simplify/sum.h"

namespace tilesmith::arith {

/// The product `e` with the numbers taken out of its factors, and those in order. Null on overflow.
Expr ordered_product(Expr e);

/// Multiplies out the products of `sum` if fewer terms are then left, as in (x + 1) * y - x * y.
/// Otherwise they stay, because a product has tighter bounds than its expansion.
Sum cancel_products(Sum sum);

}  // namespace tilesmith::arith
