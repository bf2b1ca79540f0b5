// A task: a few of a model's tensors, cut out as a workload of their own.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>

#include "ir/workload.h"

namespace tilesmith {

/// The model's tensor that stands behind each input, const and output of a task.
using TaskArguments = std::map<std::string, TensorName, std::less<>>;

struct Excerpt {
  /// As `.tile` text, with canonical names and no values: equal tasks have equal text.
  std::string text;
  TaskArguments arguments;
};

/// `members` are places in `model`, in rising order. The last becomes the output and the others
/// lets. What they read from outside becomes an input, unless it is a const that is not among
/// `unpacked`.
Excerpt excerpt(const Workload& model, std::span<const size_t> members,
                const std::set<TensorName>& unpacked = {});

/// The values of those arguments that are consts, by the task's names for them.
Arrays constants_of(const TaskArguments& arguments,
                    const std::function<const Tensor&(TensorName)>& tensor_named);

/// A validated workload in an arena of its own, so that tasks can be compiled side by side.
Workload task_workload(const Excerpt& excerpt);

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

}  // namespace tilesmith
