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

/// The inputs, consts and outputs, in order. All the forms of a task have the same.
std::vector<const Tensor*> interface_of(const Workload& workload);

/// What is kept under the names of one form's interface, under those of another's.
template <class Map>
Map renamed(const Map& by_name, const Workload& from, const Workload& to) {
  const std::vector<const Tensor*> old_names = interface_of(from);
  const std::vector<const Tensor*> new_names = interface_of(to);
  Map result;
  for (size_t i = 0; i < old_names.size(); ++i) {
    if (const auto found = by_name.find(old_names[i]->name.str()); found != by_name.end())
      result.emplace(new_names[i]->name.str(), found->second);
  }
  return result;
}

}  // namespace tilesmith::tune
