// What one execution of a stage does to memory.
#pragma once

#include "ir/kernel.h"
#include "ir/site.h"

namespace tilesmith {

/// The stores of a stage at its bindings, under its predicate. If loops of the site are left from
/// `depth` inwards, they are a tensorized nest, and become one instruction.
Block work_for(const Program& program, const Site& site, size_t depth);
/// The stores that start a reduction at `indices`.
Block start_for(const Program& program, const Stage& stage, std::span<const Expr> indices);

/// `total` and one more term. This is the only place where a product is fused with an addition.
Expr with_term(Reducer reducer, Expr total, Expr term);

/// What a reduction has so far for an element: its result, and then its accumulator if it has one.
using Progress = std::vector<Expr>;
/// The loads that give it.
Progress progress_at(const Program& program, const Stage& stage, std::span<const Expr> indices);
/// The stores to `own`, which are loads, that take in the terms that `other` holds.
Block merge_into(Reducer reducer, const Progress& own, const Progress& other);
/// To the element that `load` reads.
Store store_to(Expr load, Expr value);

/// Where a reduction keeps what its result cannot hold: the best term of an `argmax` or an
/// `argmin`, or the unrounded total of 16-bit floats. Nothing for other stages.
std::optional<Buffer> accumulator_buffer(const Program& program, const Stage& stage);

/// `body` under one `if` for each conjunct, so that each guards the next.
Block guarded(Expr predicate, Block body);

}  // namespace tilesmith
