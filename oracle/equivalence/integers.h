// The fingerprints of integers and bools.
//
// The compiler does rewrite these: it folds what their ranges decide, narrows them to 32 bits, and
// divides in whichever way is cheapest. A right kernel must still get its workload's fingerprints.
// So an integer carries its bounds beside its word, and obeys the same laws as the values do:
//
// - It is a mathematical integer, until a `Wrap` finds that it may have left its type.
// - `+`, `-` and small multiples are those of words. An integer with one possible value is that
// word.
// - A comparison, `min` and `max` depend on the difference alone, unless the bounds decide them.
#pragma once

#include "oracle/equivalence/hashes.h"

namespace tilesmith::oracle {

Bounds bounds_of(Type integer);

/// For an operation on integers that gives one, but not for a reduction or a search.
void apply_to_integers(const Hashes& hashes, const LaneOperation& operation, LaneOperands operands,
                       LaneValue& result);

/// For a `MulAdd` of two loaded bytes and an i32 total, whose reduction is `sums`. It gives the
/// words that the casts, the product and the addition would, many times sooner.
void add_byte_products(const Hashes& hashes, const Hashes::Group& sums, LaneOperands operands,
                       int lanes, LaneValue& result);

/// Gives `value`, whose words are set, the bounds of its type, or those of a word that is a number.
void bound_by_type(Type integer, int lanes, LaneValue& value);

}  // namespace tilesmith::oracle
