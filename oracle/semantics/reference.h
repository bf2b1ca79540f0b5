// The reference interpreter: a workload's values, straight from its definitions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "ir/workload.h"
#include "oracle/semantics/enclosure.h"
#include "oracle/semantics/hazards.h"
#include "oracle/semantics/latitude.h"

namespace tilesmith::oracle {

/// The points of all definitions, reduction axes included. Saturates.
int64_t iteration_count(const Workload& workload);

/// Computes an element when it is asked for, with only those that it depends on. The workload and
/// the inputs must outlive it. A read out of bounds or an index fault is an InternalError: a
/// workload that has one should not have been found valid.
class Reference {
 public:
  Reference(const Workload& workload, const Arrays& inputs, const Latitude& latitude = {});
  Reference(Reference&&) noexcept;
  ~Reference();

  /// One more, after those that it has. It too must outlive this.
  void add(const Tensor& tensor);

  /// The element at a row-major `offset`; or nothing, if `work` would pass `work_limit`.
  std::optional<Expected> element(TensorName tensor, int64_t offset,
                                  int64_t work_limit = INT64_MAX);
  /// Computes every element of every tensor, and gives what was met on the way.
  std::set<Hazard> hazards() &&;
  /// Iterations so far.
  int64_t work() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilesmith::oracle
