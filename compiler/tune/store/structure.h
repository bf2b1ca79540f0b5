// What the database knows a task by.
#pragma once

#include "ir/workload.h"
#include "tune/platform.h"

namespace tilesmith::tune {

struct TaskKey {
  std::string structure;
  /// Workloads of one family have alike spaces, whatever their shapes and epilogues.
  std::string family;
  std::string target;
  double flop = 0;
};

TaskKey key_of(const Workload& task, const Platform& platform);

/// As `.tile` text, with canonical names and no values. Databases hold it, so it may not change.
std::string structure_of(const Workload& workload);

/// Its arithmetic operations on data, but for those that run when compiling.
double flop_of(const Workload& workload);

}  // namespace tilesmith::tune
