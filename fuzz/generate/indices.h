// Index arithmetic in all three division modes, with dividends and divisors of both signs.
#pragma once

#include <span>

#include "ir/workload.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// An index over `axes`, of which there is at least one. It fits 64 bits and divides by no zero.
Expr draw_index(Choices& choices, std::span<const Axis> axes, int depth);

/// Likewise, a condition.
Expr draw_condition(Choices& choices, std::span<const Axis> axes, int depth);

/// The left side of a rule, from any arena, with something for each wildcard. `element` stands in
/// for data. Where that could overflow, it is just an index.
Expr draw_instance(Choices& choices, std::span<const Axis> axes, Expr pattern, Expr element);

/// Any index, wrapped or clamped into [0, extent). `extent` is positive.
Expr confined(Choices& choices, Expr index, int64_t extent);

/// Whether an instance of a rule's left side has this difference or ordering the other way round.
/// The rule must not fire on that, however much it looks like its own.
bool is_mirrored(Choices& choices, Op op);

}  // namespace tilesmith::fuzz
