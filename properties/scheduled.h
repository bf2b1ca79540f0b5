// What the properties of `.tile` cases start from.
#pragma once

#include "autoschedule/autoschedule.h"
#include "ir/case.h"

namespace tilesmith::properties {

/// A generated trace was accepted when it was made, so a refusal now throws InternalError.
inline Schedule schedule_of(const Case& tile) {
  if (!tile.trace) return default_schedule(tile.workload, {.target = tile.target});
  auto schedule = replay(tile.workload, *tile.trace, {.target = tile.target});
  if (!schedule) internal_error("an accepted step is refused: " + schedule.error().refusal.reason);
  return *std::move(schedule);
}

}  // namespace tilesmith::properties
