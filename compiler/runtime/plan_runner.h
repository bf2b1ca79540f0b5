// Follows a plan.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <span>

#include "runtime/plan.h"
#include "runtime/plan_sizes.h"

namespace tilesmith {

/// Hears the place of each call that has ended.
using AfterCall = std::function<void(size_t)>;

/// Has all the memory that one run at a time needs. What has an open size grows as runs need it.
class PlanRunner {
 public:
  explicit PlanRunner(Plan plan);
  PlanRunner(const PlanRunner&) = delete;
  PlanRunner& operator=(const PlanRunner&) = delete;
  virtual ~PlanRunner() = default;

  const Plan& plan() const { return plan_; }
  /// They must have taken the shapes of a run's inputs before it.
  PlanSizes& sizes() { return sizes_; }

  /// The addresses of the plan's inputs and outputs in host memory, each aligned to its element.
  /// No output overlaps another tensor. Without `outputs`, the runner keeps them. Throws InputError
  /// for an index or a size that is out of range.
  virtual void run(std::span<void* const> inputs, std::span<void* const> outputs,
                   const AfterCall& after_call) = 0;
  /// Those of the last run that was given none. The next run may read them, and ends their life.
  std::span<const Array> kept_outputs() const { return kept_; }

 protected:
  void follow_calls(const AfterCall& after_call);
  /// Makes room among `kept_outputs` for the shape that an output has now.
  void* keep_output(size_t port, std::span<void* const> inputs);
  /// With some to spare, so that a size that creeps up seldom costs an allocation.
  static int64_t grown(int64_t has, int64_t needs) { return std::max(needs, has + (has / 2)); }

  /// What a block held need not survive.
  virtual void reserve(const Plan::Place& block, int64_t bytes) = 0;
  virtual void reserve_workspace(int64_t common, int64_t per_worker) = 0;
  virtual void call(size_t place, std::span<const int64_t> sizes) = 0;
  /// From scratch memory, once the calls so far have ended.
  virtual void read(const Plan::Place& place, std::span<std::byte> bytes) = 0;
  /// To the start of a block of scratch memory.
  virtual void write(size_t block, std::span<const std::byte> bytes) = 0;
  virtual void swap_blocks(const Plan::Swap& blocks) = 0;
  virtual void wait() {}

 private:
  template <class T>
  T value_at(const Plan::Place& place) {
    T value = {};
    read(place, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  void prepare(const Plan::Sizing& sizing);
  /// Returns the place of the next call.
  size_t leave_by(const Plan::Exit& exit);

  Plan plan_;
  PlanSizes sizes_;
  std::vector<int64_t> call_sizes_;
  std::vector<int64_t> new_sizes_;
  std::map<size_t, std::vector<std::byte>> stacks_;  ///< The rows so far, by their block.
  std::vector<Array> kept_;
  /// Two for each output, of which the first holds it. The other may be an input by then.
  std::vector<std::array<Array, 2>> kept_memory_;
};

/// The addresses of those of `arrays` that the runner's inputs name, whose sizes it takes.
std::vector<void*> take_inputs(PlanRunner& runner, const Arrays& arrays);

/// Zeros for each port. Where a model lists one output twice, both ports have memory of their own.
struct PortArrays {
  explicit PortArrays(std::span<const Plan::Port> ports);

  std::vector<Array> in_order;
  std::vector<void*> addresses;
  Arrays by_name;
};

}  // namespace tilesmith
