// Polynomials with integer coefficients, in variables that are known by number.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace tilesmith::smt {

/// Variables in increasing order, each as often as its power.
using Monomial = std::vector<uint32_t>;

/// No coefficient is zero.
using Polynomial = std::map<Monomial, __int128>;

/// Thrown when a coefficient leaves 128 bits, or there are too many terms to be of use.
struct TooLarge {};

Polynomial constant(__int128 value);
Polynomial variable(uint32_t number);
Polynomial add(Polynomial a, const Polynomial& b, __int128 factor = 1);
Polynomial multiply(const Polynomial& a, const Polynomial& b);

/// The `d` in `p = variable * d + terms without the variable`.
Polynomial cofactor(const Polynomial& p, uint32_t variable);
Polynomial substitute(const Polynomial& p, uint32_t number, const Polynomial& value);

}  // namespace tilesmith::smt
