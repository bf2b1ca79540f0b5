// The memory of a cache, from one run to the next. It holds the tensor step by step, whichever axis
// the steps are along. A caller that borrows the output, and gives it back as the next input, so
// pays only for the new steps. graph/caches.h has the other half.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/array.h"
#include "runtime/plan.h"

namespace tilesmith {

class KeptCache {
 public:
  KeptCache(const Plan::Cache& place, Type type) : place_(place), type_(type) {}

  const Plan::Cache& place() const { return place_; }
  /// The last run's output, and its strides in elements.
  Array output() const {
    return {type_, shape_, {std::shared_ptr<void>(), memory_.bytes().data()}};
  }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  /// Whether a tensor at `address` is that output, or its first steps.
  bool holds(const void* address, std::span<const int64_t> shape) const;

  /// Starts a run with these inputs, of which its own has the shape `past`.
  void begin(std::span<void* const> inputs, const Shape& past);
  /// The bytes that are already in place.
  int64_t kept_bytes() const { return kept_bytes_; }
  /// Room for an output of this shape, which starts with those.
  const Array& grow_to(const Shape& shape);

  /// After a run that failed: the input that it resumed can be given again.
  void undo();

  /// Whether the caller takes `output`, and needs no dense copy of it.
  bool is_lent = false;

 private:
  Plan::Cache place_;
  Type type_;
  Array memory_ = Array(Type::U8, {0});
  std::vector<Array> retired_;  ///< Earlier memory, for as long as an input lies in it.
  Shape shape_;                 ///< Empty while the memory holds nothing.
  Shape strides_;
  Shape past_;
  bool has_moved_ = false;  ///< In this run, from the last of `retired_`.
  int64_t kept_bytes_ = 0;
  bool must_move_ = false;  ///< Another input lies in the memory.
};

}  // namespace tilesmith
