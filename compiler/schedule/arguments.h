// From a step's text to the typed values that its primitive takes.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "schedule/schedule.h"
#include "schedule/schema.h"

namespace tilesmith {

/// A missing entry is `_`.
using Factors = std::vector<std::optional<int64_t>>;

/// One value for each parameter of the schema, in its order.
struct Arguments {
  using Value = std::variant<std::monostate, LoopId, std::vector<LoopId>, StageId, TensorName,
                             int64_t, std::vector<int64_t>, Factors, std::vector<double>,
                             std::string, double, IndexMap>;
  std::vector<Value> values;

  template <class T>
  const T& get(size_t parameter) const {
    return std::get<T>(values[parameter]);
  }
  /// Null if the argument was left out, or is the parameter's other alternative.
  template <class T>
  const T* find(size_t parameter) const {
    return std::get_if<T>(&values[parameter]);
  }
};

using Names = std::map<std::string, Handle, std::less<>>;

/// Throws InputError unless the step fits the schema and its names are defined and of the right
/// kinds. Then refuses a loop or a stage that `program` no longer has; without a program, it checks
/// the text alone.
Refusable<Arguments> resolve(const Step& step, const Schema& schema, const Names& names,
                             const IndexedProgram* program);

/// As in `split(loop, factors)`.
std::string signature(const Schema& schema);

}  // namespace tilesmith
