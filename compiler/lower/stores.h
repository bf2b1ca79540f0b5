// What one execution of a stage does to memory.
#pragma once

#include "ir/kernel.h"
#include "ir/site.h"

namespace tilesmith {

/// The stores of a stage at its bindings, without its predicate.
Block stores_for(const Program& program, const Stage& stage);
/// The stores that start a reduction at `indices`.
Block start_for(const Program& program, const Stage& stage, std::span<const Expr> indices);
/// The nest of a tensorized stage from `depth` inwards: all terms of a result in one store.
Block tile_for(const Program& program, const Site& site, size_t depth);

/// Where `argmax` and `argmin` keep the best term so far. Nothing for other stages.
std::optional<Buffer> best_term_buffer(const Program& program, const Stage& stage);

/// `body` under one `if` for each conjunct, so that each guards the next.
Block guarded(Expr predicate, Block body);

}  // namespace tilesmith
