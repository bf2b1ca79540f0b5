#include "arith/bounds/congruence.h"

#include "arith/modes.h"

namespace tilesmith::arith {

Congruence residue_class(Wide modulus, Wide remainder) {
  modulus = magnitude(modulus);
  if (modulus == 1) return {};
  if (modulus != 0) remainder = floor_mod(remainder, modulus);
  if (!fits_64_bits(modulus) || !fits_64_bits(remainder)) return {};
  return {static_cast<int64_t>(modulus), static_cast<int64_t>(remainder)};
}

Congruence operator+(Congruence a, Congruence b) {
  return residue_class(gcd(a.modulus, b.modulus), Wide{a.remainder} + b.remainder);
}

Congruence operator-(Congruence a) {
  return residue_class(a.modulus, -Wide{a.remainder});
}

Congruence operator*(Congruence a, Congruence b) {
  const Wide cross = gcd(Wide{a.modulus} * b.remainder, Wide{b.modulus} * a.remainder);
  return residue_class(gcd(Wide{a.modulus} * b.modulus, cross), Wide{a.remainder} * b.remainder);
}

Congruence hull(Congruence a, Congruence b) {
  return residue_class(gcd(gcd(a.modulus, b.modulus), Wide{a.remainder} - b.remainder),
                       a.remainder);
}

Congruence stronger(Congruence a, Congruence b) {
  return a.modulus == 0 || (b.modulus != 0 && a.modulus >= b.modulus) ? a : b;
}

Congruence divided(Op op, Congruence a, Congruence b) {
  // In each mode, a remainder is the dividend less some multiple of the divisor.
  if (is_remainder(op)) return a + (b * Congruence{});
  const Wide divisor = b.remainder;
  if (b.modulus != 0 || divisor == 0 || floor_mod(a.modulus, divisor) != 0) return {};
  const bool rounds_down = op == Op::FloorDiv || (op == Op::EucDiv && divisor > 0);
  if (!rounds_down && floor_mod(a.remainder, divisor) != 0) return {};
  return residue_class(floor_div(a.modulus, divisor), floor_div(a.remainder, divisor));
}

bool contains(Congruence c, Wide value) {
  return c.modulus == 0 ? value == c.remainder : floor_mod(value, c.modulus) == c.remainder;
}

Range tightened(Range range, Congruence c) {
  if (c.modulus == 0) return range & Range::point(c.remainder);
  if (c.modulus == 1 || !range.is_finite()) return range;
  return {range.min + floor_mod(c.remainder - range.min, c.modulus),
          range.max - floor_mod(range.max - c.remainder, c.modulus)};
}

}  // namespace tilesmith::arith
