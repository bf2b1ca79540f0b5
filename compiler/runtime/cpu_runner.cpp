#include "runtime/cpu_runner.h"

#include <algorithm>

#include "runtime/guest.h"
#include "runtime/raw_array.h"

namespace tilesmith {

void call_kernel(KernelEntry entry, std::span<void* const> arguments, std::byte* workspace,
                 ThreadPool& pool) {
  const ParallelFor parallel_for = [](void* threads, LoopBody body, void* closure, int64_t count) {
    static_cast<ThreadPool*>(threads)->run(body, closure, count);
  };
  const DefaultFloatMode mode;
  pool.stack().call([&] { entry(arguments.data(), workspace, parallel_for, &pool); });
}

CpuRunner::CpuRunner(Plan plan, std::vector<KernelEntry> bodies, ThreadPool& pool)
    : plan_(std::move(plan)),
      bodies_(std::move(bodies)),
      pool_(&pool),
      workspace_(unfilled_bytes(plan_.workspace + (plan_.worker_workspace * pool.workers()))) {
  for (const int64_t bytes : plan_.scratch) scratch_.push_back(unfilled_bytes(bytes));
  for (const Plan::Call& call : plan_.calls) {
    arguments_.resize(std::max(arguments_.size(), call.arguments.size()));
  }
}

void CpuRunner::run(std::span<void* const> inputs, std::span<void* const> outputs,
                    const AfterCall& after_call) {
  for (size_t place = 0; place < plan_.calls.size(); ++place) {
    const Plan::Call& call = plan_.calls[place];
    const auto& condition = call.only_if;
    if (!condition || value_at<bool>(condition->flag) == condition->wanted)
      follow(call, bodies_[call.kernel], inputs, outputs);
    if (call.check) call.check->range.require(value_at<uint64_t>(call.check->farthest));
    if (after_call) after_call(place);
  }
}

void CpuRunner::set_up(std::span<const KernelEntry> setups) {
  const std::vector<void*> untouched(std::max(plan_.inputs.size(), plan_.outputs.size()));
  for (const Plan::Call& call : plan_.calls)
    follow(call, setups[call.kernel], untouched, untouched);
}

void CpuRunner::follow(const Plan::Call& call, KernelEntry entry, std::span<void* const> inputs,
                       std::span<void* const> outputs) {
  const auto address_of = [&](const Plan::Place& place) -> void* {
    switch (place.area) {
      case Plan::Area::Unused: return nullptr;
      case Plan::Area::Input: return inputs[place.index];
      case Plan::Area::Output: return outputs[place.index];
      case Plan::Area::Constant: return plan_.constants[place.index].bytes().data();
      case Plan::Area::Scratch: return scratch_[place.index].bytes().data() + place.offset;
    }
  };
  std::ranges::transform(call.arguments, arguments_.begin(), address_of);
  call_kernel(entry, arguments_, workspace_.bytes().data(), *pool_);
}

}  // namespace tilesmith
