// Z3 cannot even show that a quotient is unique when the divisor is a variable. But such proofs
// need just one fact about multiplication, so this states that fact where it might matter and
// leaves Z3 a linear problem.
#pragma once

#include <z3++.h>

#include <optional>

namespace tilesmith::smt {

/// What is known of `product = a * d` for integers: it is zero if a factor is, and otherwise at
/// least as far from zero as `a`, on the side that the signs say.
z3::expr product_lemma(const z3::expr& a, const z3::expr& d, const z3::expr& product);

/// Each choice is sound, and none is the best for all rules.
struct Linearization {
  /// What `a = b * q + r` is solved for when `a` is no single variable: `r`, or a variable of `a`.
  bool eliminates_remainders = false;
  /// Real arithmetic knows nothing of parity, but its search always ends.
  bool over_reals = false;
};

/// Linear formulas that can all hold if the integer `formulas` can. Equations are solved and
/// substituted, each product of variables becomes a variable, and the lemma is added for each way
/// to take a variable out of a comparison. Nothing if that would be too large.
std::optional<z3::expr_vector> linearize(const z3::expr_vector& formulas, Linearization how);

}  // namespace tilesmith::smt
