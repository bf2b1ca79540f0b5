// Steps proposed blindly: from a primitive's schema and the program's shape. Nothing here knows a
// primitive by name, or asks a legality check, whose faults that would hide.
#pragma once

#include <functional>
#include <string>

#include "ir/site.h"
#include "schedule/schedule.h"
#include "schedule/schema.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

struct Scene {
  const Schedule& schedule;
  std::span<const Site> sites;
  /// The stage that the step should be about.
  const Site& subject;
  /// A name for one of the loops around a site.
  std::function<std::string(const Site&, const Loop&)> name_of_loop;
};

/// A step that fits the schema, without results. Most arguments are live and plausible, and a few
/// are stale or wild. Where the scene offers nothing to name, a word is empty.
Step propose(Choices& choices, const Schema& schema, const Scene& scene);

/// The name that the schedule has for `handle`, or the empty string.
std::string name_of(const Schedule& schedule, const Handle& handle);

}  // namespace tilesmith::fuzz
