#include "lower/gpu/limits.h"

#include <algorithm>

#include "lower/open_sizes.h"
#include "lower/passes.h"
#include "lower/walk.h"
#include "schedule/primitive.h"

namespace tilesmith {
namespace {

std::unexpected<Refusal> exceeds(const Check& check, const Target& target, std::string_view name,
                                 int64_t needed, std::string_view what, int64_t limit) {
  return refuse(check, fmt::format("the kernel of {} needs {} {}, but {} has {}", name, needed,
                                   what, to_string(target), limit));
}

/// The tensor that a launch writes last.
std::string name_of(Launch& launch) {
  std::string name;
  for_each_statement(launch.body, [&](Statement& statement) {
    if (const auto* store = std::get_if<Store>(&statement)) name = store->tensor.str();
  });
  return name;
}

/// The most that is allocated at one time.
int64_t registers_for(Block& block) {
  int64_t most = 0;
  for (Statement& statement : block) {
    const auto* allocate = std::get_if<Allocate>(&statement);
    const bool is_local = allocate != nullptr && allocate->buffer.scope == Scope::Local;
    const int64_t own = is_local ? (passes::flat_bytes(allocate->buffer) + 3) / 4 : 0;
    for (Block* inner : blocks_of(statement)) most = std::max(most, own + registers_for(*inner));
  }
  return most;
}

Refusable<void> check_each(Kernel& kernel, const std::function<Refusable<void>(Launch&)>& check) {
  Refusable<void> result;
  for_each_launch(kernel, [&](Launch& launch) {
    if (result) result = check(launch);
  });
  return result;
}

}  // namespace

Refusable<void> check_grid(const Target& target, const Grid& grid, std::string_view name) {
  for (size_t place = 0; place < grid.axes.size(); ++place) {
    const auto& [index, extent, open] = grid.axes[place];
    const int64_t limit = target.limits.extents[place];
    if (extent <= limit || open) continue;
    return is_block(Grid::kind_at(place)) ? exceeds(checks::grid_limit, target, name, extent,
                                                    "blocks along " + index.name(), limit)
                                          : exceeds(checks::thread_limit, target, name, extent,
                                                    "threads along " + index.name(), limit);
  }
  if (grid.threads() <= target.limits.threads) return {};
  return exceeds(checks::thread_limit, target, name, grid.threads(), "threads a block",
                 target.limits.threads);
}

Refusable<void> check_fitted_grids(Kernel& kernel) {
  if (sizes_of(kernel).empty()) return {};
  return check_each(kernel, [&](Launch& launch) {
    return check_grid(kernel.target, launch.grid, name_of(launch));
  });
}

Refusable<void> check_types(Kernel& kernel) {
  const GpuLimits& limits = kernel.target.limits;
  if (limits.f64 && limits.f16) return {};
  return check_each(kernel, [&](Launch& launch) {
    Refusable<void> result;
    const auto inspect = [&](Expr e) {
      if ((e.type() != Type::F64 || limits.f64) && (e.type() != Type::F16 || limits.f16)) return;
      result = refuse(checks::type_limit,
                      fmt::format("the kernel of {} needs {}, which {} lacks", name_of(launch),
                                  to_string(e.type()), to_string(kernel.target)));
    };
    for_each_statement(launch.body, [&](Statement& statement) {
      for (const Expr* e : expressions_of(statement)) {
        if (result) for_each_node(*e, inspect);
      }
    });
    return result;
  });
}

Refusable<void> check_registers(Kernel& kernel) {
  const GpuLimits& limits = kernel.target.limits;
  return check_each(kernel, [&](Launch& launch) -> Refusable<void> {
    const int64_t needed = registers_for(launch.body);
    const int64_t limit =
        std::min(limits.registers_a_thread.value_or(INT64_MAX),
                 limits.registers_a_block.value_or(INT64_MAX) / launch.grid.threads());
    if (needed <= limit) return {};
    return exceeds(
        checks::register_limit, kernel.target, name_of(launch), needed,
        fmt::format("registers for the local tensors of each of {} threads", launch.grid.threads()),
        limit);
  });
}

Refusable<void> check_shared_memory(Kernel& kernel) {
  const int64_t limit = kernel.target.limits.shared_bytes;
  return check_each(kernel, [&](Launch& launch) -> Refusable<void> {
    if (launch.shared_bytes <= limit) return {};
    return exceeds(checks::shared_limit, kernel.target, name_of(launch), launch.shared_bytes,
                   "bytes of shared memory a block", limit);
  });
}

}  // namespace tilesmith
