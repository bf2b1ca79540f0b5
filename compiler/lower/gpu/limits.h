// Whether a launch fits its target. Each refusal gives what is needed and what there is.
#pragma once

#include "ir/kernel.h"
#include "schedule/schema.h"
#include "support/error.h"

namespace tilesmith {

namespace checks {
inline constexpr Check thread_limit{"limit.threads", true};
inline constexpr Check grid_limit{"limit.grid"};
inline constexpr Check shared_limit{"limit.shared_memory"};
inline constexpr Check register_limit{"limit.registers"};
inline constexpr Check type_limit{"limit.type"};
}  // namespace checks

/// `name` is that of a tensor that the launch writes.
Refusable<void> check_grid(const Target& target, const Grid& grid, std::string_view name);
/// An open number of blocks is checked when it is launched.
Refusable<void> check_fitted_grids(Kernel& kernel);
Refusable<void> check_types(Kernel& kernel);
/// Once allocations have their sizes.
Refusable<void> check_registers(Kernel& kernel);
/// Once storage is planned.
Refusable<void> check_shared_memory(Kernel& kernel);

}  // namespace tilesmith
