// Schedules from `.tile` text, for tests.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "arith/validate.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "schedule/schedule.h"

namespace tilesmith {

inline Case valid_case(const std::string& text) {
  Case tile = parse_case(text);
  validate(tile.workload);
  return tile;
}

/// Applies the steps, and checks that the printed trace replays to the same program.
inline Schedule scheduled(const std::string& workload, const std::string& steps) {
  const auto run = [&](const std::string& trace) {
    const Case tile = valid_case(workload + "\nschedule\n" + trace);
    const auto schedule =
        replay(tile.workload, *tile.trace, {.target = tile.target, .verify = true});
    if (!schedule) throw std::runtime_error("refused: " + schedule.error().refusal.reason);
    return *schedule;
  };
  const Schedule schedule = run(steps);
  EXPECT_EQ(to_string(run(to_string(schedule.trace())).program()), to_string(schedule.program()));
  return schedule;
}

}  // namespace tilesmith
