// Whether a loop nest is an instance of an intrinsic.
#pragma once

#include "arith/options.h"
#include "ir/intrinsics.h"
#include "ir/site.h"

namespace tilesmith {

/// Why the loops of the site from `depth` inwards are not an instance of the intrinsic, if so.
std::optional<std::string> mismatch(const Site& site, size_t depth, const Intrinsic& intrinsic,
                                    const ArithOptions& options);

/// The loads in `term` for each operand of the definition, whose loops `loops` stand for. Empty if
/// it is not the definition's term.
std::vector<Expr> match_operands(Expr term, std::span<const Axis> loops,
                                 const Intrinsic& intrinsic);

}  // namespace tilesmith
