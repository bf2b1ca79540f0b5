// Follows a plan with native code.
#pragma once

#include "ir/kernel_entry.h"
#include "runtime/plan_runner.h"
#include "runtime/thread_pool.h"

namespace tilesmith {

void call_kernel(KernelEntry entry, std::span<void* const> arguments, std::byte* workspace,
                 ThreadPool& pool);

/// A run allocates nothing, unless it has open sizes.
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
  void reserve(const Plan::Place& block, int64_t bytes) override;
  void reserve_workspace(int64_t common, int64_t per_worker) override;
  void call(size_t place, std::span<const int64_t> sizes) override;
  void read(const Plan::Place& place, std::span<std::byte> bytes) override;
  void write(size_t block, std::span<const std::byte> bytes) override;
  void swap_blocks(const Plan::Swap& blocks) override;
  void enter(const Plan::Call& call, KernelEntry entry, std::span<const int64_t> sizes);

  std::vector<KernelEntry> bodies_;
  ThreadPool* pool_;
  std::vector<Array> scratch_;
  Array workspace_;
  std::vector<void*> arguments_;
  // Of the run in progress.
  std::vector<void*> inputs_;
  std::vector<void*> outputs_;
  bool keeps_outputs_ = false;
};

}  // namespace tilesmith
