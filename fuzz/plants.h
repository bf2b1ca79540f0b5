// Planted faults: known bugs that measure whether the harness would find one. Each enters through
// an option that the compiler has anyway, so the compiler holds no branch for any of them.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "arith/options.h"
#include "ir/kernel.h"
#include "schedule/schema.h"

namespace tilesmith::fuzz {

/// The three doors. A default Plant opens none.
struct Plant {
  std::string name;
  /// The shipped rules and a false one: for ScheduleOptions::arith and LowerOptions::arith.
  ArithOptions arith;
  /// For ScheduleOptions::waived_checks.
  CheckNames waived_checks;
  /// For LowerOptions::after_pass. It may be empty.
  std::function<void(std::string_view pass, Kernel& kernel)> after_pass;
  bool needs_gpu = false;  ///< Whether only a GPU's program can show it.
};

std::vector<std::string> plant_names();

/// The empty name gives no fault. An unknown one throws InputError.
Plant find_plant(std::string_view name);

}  // namespace tilesmith::fuzz
