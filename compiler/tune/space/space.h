// A search space: the way from decisions to a schedule.
#pragma once

#include "schedule/schedule.h"
#include "tune/platform.h"
#include "tune/space/decisions.h"

namespace tilesmith::tune {

struct Draw {
  Trace trace;  ///< Up to the step that was refused, if one was.
  Refusable<Schedule> schedule;
};

struct Space {
  std::string name;
  Workload workload;
  /// A trace with open sampling steps. Without one, rules derive the space from the workload.
  std::optional<Trace> pattern = {};

  /// A derived space gives a schedule whatever the decisions are.
  Draw draw(const Platform& platform, Decider decider, StepObserver on_step = {}) const;
};

/// Whether a file's schedule makes a space of its own.
bool is_template(const Trace& trace);

}  // namespace tilesmith::tune
