// Follows a plan with native code.
#pragma once

#include "ir/kernel_entry.h"
#include "runtime/plan_runner.h"
#include "runtime/thread_pool.h"

namespace tilesmith {

void call_kernel(KernelEntry entry, std::span<void* const> arguments, std::byte* workspace,
                 ThreadPool& pool);

/// A run allocates nothing.
class CpuRunner final : public PlanRunner {
 public:
  /// `bodies` are those of the plan's kernels. The pool outlives this. Throws
  /// MissingDependency when memory runs out.
  CpuRunner(Plan plan, std::vector<KernelEntry> bodies, ThreadPool& pool);

  void run(std::span<void* const> inputs, std::span<void* const> outputs,
           const AfterCall& after_call) override;

  /// For a plan whose `setup`s have yet to run.
  void set_up(std::span<const KernelEntry> setups);

  std::span<const Array> scratch() const { return scratch_; }

 private:
  void follow(const Plan::Call& call, KernelEntry entry, std::span<void* const> inputs,
              std::span<void* const> outputs);

  template <class T>
  T value_at(const Plan::Place& in_scratch) const {
    return *reinterpret_cast<const T*>(scratch_[in_scratch.index].bytes().data() +
                                       in_scratch.offset);
  }

  Plan plan_;
  std::vector<KernelEntry> bodies_;
  ThreadPool* pool_;
  std::vector<Array> scratch_;
  Array workspace_;
  std::vector<void*> arguments_;
};

}  // namespace tilesmith
