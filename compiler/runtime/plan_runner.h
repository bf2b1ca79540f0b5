// Follows a plan.
#pragma once

#include <functional>
#include <span>

#include "runtime/plan.h"

namespace tilesmith {

/// Hears the place of each call that has ended.
using AfterCall = std::function<void(size_t)>;

/// Has all the memory that one run at a time needs.
class PlanRunner {
 public:
  virtual ~PlanRunner() = default;

  /// The addresses of the plan's inputs and outputs in host memory, each aligned to its element.
  /// No output overlaps another tensor. Throws InputError for an index that is out of range.
  virtual void run(std::span<void* const> inputs, std::span<void* const> outputs,
                   const AfterCall& after_call) = 0;
};

/// The addresses of those of `arrays` that `ports` name, which must have their types and shapes.
std::vector<void*> addresses_of(std::span<const Plan::Port> ports, const Arrays& arrays);
/// Zeros for each port. Where a model lists one output twice, both ports have memory of their own.
struct PortArrays {
  explicit PortArrays(std::span<const Plan::Port> ports);

  std::vector<Array> in_order;
  std::vector<void*> addresses;
  Arrays by_name;
};

}  // namespace tilesmith
