// Deciding by trying every point, where analysis cannot tell.
#pragma once

#include <functional>
#include <span>

#include "ir/workload.h"

namespace tilesmith {

inline constexpr int64_t enumeration_limit = int64_t{1} << 20;

/// Whether the product of the extents is at most `enumeration_limit`.
bool can_enumerate(std::span<const Axis> axes);

/// Calls `visit` with the values of `indices` at each point of `axes` where `condition` holds, in
/// row-major order, until it returns false. Returns whether it never did. The expressions read no
/// memory, have no variables but `axes`, and are made of index and bool operations only (see
/// `is_index_arithmetic`). `indices` are evaluated only where `condition` holds. If any has an open
/// size, nothing is visited and the result is false.
bool for_each_point(std::span<const Axis> axes, Expr condition, std::span<const Expr> indices,
                    const std::function<bool(std::span<const int64_t>)>& visit);

/// Whether every part of `e` is of type index or bool, and none is a load.
bool is_index_arithmetic(Expr e);

}  // namespace tilesmith
