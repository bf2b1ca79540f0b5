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

CpuRunner::CpuRunner(Plan followed, std::vector<KernelEntry> bodies, ThreadPool& pool)
    : PlanRunner(std::move(followed)),
      bodies_(std::move(bodies)),
      pool_(&pool),
      workspace_(unfilled_bytes(plan().workspace + (plan().worker_workspace * pool.workers()))),
      inputs_(plan().inputs.size()),
      outputs_(plan().outputs.size()) {
  for (const int64_t bytes : plan().scratch) scratch_.push_back(unfilled_bytes(bytes));
  for (const Plan::Cache& cache : plan().caches)
    caches_.emplace_back(cache, plan().inputs[cache.input].type);
  for (const Plan::Call& call : plan().calls) {
    arguments_.resize(std::max(arguments_.size(), call.arguments.size()));
  }
}

void CpuRunner::run(std::span<void* const> inputs, std::span<void* const> outputs,
                    const AfterCall& after_call) {
  std::ranges::copy(inputs, inputs_.begin());
  std::ranges::copy(outputs, outputs_.begin());
  keeps_outputs_ = outputs.empty();
  for (size_t port = 0; keeps_outputs_ && port < outputs_.size(); ++port) {
    if (plan().outputs[port].open_shape.empty()) outputs_[port] = keep_output(port, inputs_);
  }
  for (KeptCache& cache : caches_)
    cache.begin(inputs_, sizes().shape_of(plan().inputs[cache.place().input]));
  try {
    follow_calls(after_call);
  } catch (...) {
    for (KeptCache& cache : caches_) cache.undo();
    throw;
  }
}

void CpuRunner::set_up(std::span<const KernelEntry> setups) {
  for (const Plan::Call& call : plan().calls) enter(call, setups[call.kernel], {});
}

void CpuRunner::reserve(const Plan::Place& block, int64_t bytes) {
  if (block.area == Plan::Area::Output) {
    const KeptCache* cache = cache_with(&Plan::Cache::output, block.index);
    if (keeps_outputs_ && (cache == nullptr || !cache->is_lent))
      outputs_[block.index] = keep_output(block.index, inputs_);
  } else if (KeptCache* cache = cache_with(&Plan::Cache::block, block.index)) {
    scratch_[block.index] = cache->grow_to(sizes().shape_of(plan().outputs[cache->place().output]));
  } else if (Array& memory = scratch_[block.index]; memory.size() < bytes) {
    memory = unfilled_bytes(grown(memory.size(), bytes));
  }
}

void CpuRunner::reserve_workspace(int64_t common, int64_t per_worker) {
  const int64_t bytes = common + (per_worker * pool_->workers());
  if (workspace_.size() < bytes) workspace_ = unfilled_bytes(grown(workspace_.size(), bytes));
}

KeptCache* CpuRunner::cache_with(size_t Plan::Cache::* member, size_t place) {
  const auto found = std::ranges::find(
      caches_, place, [&](const KeptCache& cache) { return cache.place().*member; });
  return found == caches_.end() ? nullptr : &*found;
}

/// The kernel is told that there is no past, and writes after it.
void CpuRunner::append_to(const KeptCache& cache, std::span<const int64_t> sizes) {
  Plan::Call call = {.kernel = plan().calls[cache.place().appending_call].kernel,
                     .arguments = plan().calls[cache.place().appending_call].arguments};
  for (Plan::Place& place : call.arguments) {
    if (place.area == Plan::Area::Scratch && place.index == cache.place().block)
      place.offset = cache.kept_bytes();
  }
  const std::vector<size_t>& order = plan().calls[cache.place().appending_call].sizing->sizes;
  std::vector<int64_t> without_past(sizes.begin(), sizes.end());
  without_past[std::ranges::find(order, cache.place().size) - order.begin()] = 0;
  enter(call, bodies_[call.kernel], without_past);
}

void CpuRunner::call(size_t place, std::span<const int64_t> sizes) {
  const KeptCache* copied = cache_with(&Plan::Cache::copying_call, place);
  if (copied != nullptr && copied->is_lent) return;
  const KeptCache* grown = cache_with(&Plan::Cache::appending_call, place);
  if (grown != nullptr && grown->kept_bytes() > 0) return append_to(*grown, sizes);
  enter(plan().calls[place], bodies_[plan().calls[place].kernel], sizes);
}

void CpuRunner::read(const Plan::Place& place, std::span<std::byte> bytes) {
  std::ranges::copy(scratch_[place.index].bytes().subspan(place.offset, bytes.size()),
                    bytes.begin());
}

void CpuRunner::write(size_t block, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, scratch_[block].bytes().begin());
}

void CpuRunner::swap_blocks(const Plan::Swap& blocks) {
  std::swap(scratch_[blocks.from], scratch_[blocks.to]);
}

void CpuRunner::enter(const Plan::Call& call, KernelEntry entry, std::span<const int64_t> sizes) {
  const auto address_of = [&](const Plan::Place& place) -> void* {
    switch (place.area) {
      case Plan::Area::Unused: return nullptr;
      case Plan::Area::Input: return inputs_[place.index];
      case Plan::Area::Output: return outputs_[place.index];
      case Plan::Area::Constant: return plan().constants[place.index].bytes().data();
      case Plan::Area::Scratch: return scratch_[place.index].bytes().data() + place.offset;
      case Plan::Area::Sizes: return const_cast<int64_t*>(sizes.data());
    }
  };
  std::ranges::transform(call.arguments, arguments_.begin(), address_of);
  call_kernel(entry, arguments_, workspace_.bytes().data(), *pool_);
}

}  // namespace tilesmith
