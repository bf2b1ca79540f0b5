// Arithmetic on residue classes. Results have 0 <= remainder < modulus, unless they are constants.
#pragma once

#include "arith/analyzer.h"
#include "arith/bounds/range.h"

namespace tilesmith::arith {

/// Says nothing if the numbers do not fit 64 bits.
Congruence residue_class(Wide modulus, Wide remainder);

Congruence operator+(Congruence a, Congruence b);
Congruence operator-(Congruence a);
Congruence operator*(Congruence a, Congruence b);
/// Holds for a value that is in either class.
Congruence hull(Congruence a, Congruence b);
/// The stronger of two claims about one value.
Congruence stronger(Congruence a, Congruence b);
/// Of a quotient or a remainder.
Congruence divided(Op op, Congruence a, Congruence b);

bool contains(Congruence c, Wide value);
/// Moves each end inwards, to the nearest member of the class.
Range tightened(Range range, Congruence c);

}  // namespace tilesmith::arith
