#include "graph/executable.h"

#include <algorithm>

#include "graph/compile_task.h"
#include "graph/fold.h"
#include "graph/memory_plan.h"

namespace tilesmith {
namespace {

size_t slot_of(const Workload& model, TensorName name) {
  return &model[name] - model.tensors.data();
}

/// Gives each let that passes between calls its address, and returns the memory that they are in.
Array place_intermediates(const Workload& model, std::span<const TaskCall> calls,
                          std::vector<void*>& addresses) {
  std::vector<Lifetime> lifetimes;
  std::map<size_t, size_t> lifetime_by_slot;
  for (size_t call = 0; call < calls.size(); ++call) {
    for (const auto& [parameter, name] : calls[call].arguments) {
      const Tensor& tensor = model[name];
      if (tensor.role != Role::Let) continue;
      const auto [known, is_new] = lifetime_by_slot.emplace(slot_of(model, name), lifetimes.size());
      if (is_new)
        lifetimes.push_back({element_count(tensor.shape) * size_of(tensor.type), call, 0});
      lifetimes[known->second].last = call;
    }
  }
  const MemoryPlan plan = plan_memory(lifetimes);
  Array memory(Type::U8, {plan.bytes});
  for (const auto& [slot, lifetime] : lifetime_by_slot) {
    addresses[slot] = memory.bytes().data() + plan.offsets[lifetime];
  }
  return memory;
}

}  // namespace

Executable::Executable(const Model& model, std::span<const TaskCall> calls,
                       std::span<const CompiledKernel> code, ThreadPool& pool)
    : pool_(&pool), addresses_(model.workload.tensors.size()) {
  const Workload& workload = model.workload;
  for (const auto& [name, tensor] : model.inputs) {
    inputs_.push_back(
        {name, workload[tensor].type, workload[tensor].shape, slot_of(workload, tensor)});
  }
  for (const auto& [name, tensor] : model.outputs) {
    // A model may list an output twice.
    const auto output = outputs_.try_emplace(name, workload[tensor].type, workload[tensor].shape);
    addresses_[slot_of(workload, tensor)] = output.first->second.bytes().data();
  }
  intermediates_ = place_intermediates(workload, calls, addresses_);

  int64_t workspace_bytes = 0;
  for (const auto& [task, arguments] : calls) {
    Call call = {.kernel = BoundKernel(code[task], constants_of(workload, arguments), pool)};
    for (const Buffer& operand : call.kernel.operands()) {
      call.slots.push_back(slot_of(workload, arguments.at(operand.name.str())));
    }
    operands_.resize(std::max(operands_.size(), call.slots.size()));
    workspace_bytes = std::max(workspace_bytes, call.kernel.workspace().total(pool.workers()));
    calls_.push_back(std::move(call));
  }
  workspace_ = Array(Type::U8, {workspace_bytes});
}

const Arrays& Executable::run(const Arrays& inputs, const std::function<void(size_t)>& after_call) {
  for (const Input& input : inputs_) {
    const auto given = inputs.find(input.name);
    invariant(given != inputs.end() && given->second.type() == input.type &&
                  given->second.shape() == input.shape,
              "an input is missing, or is not what the model was compiled for");
    addresses_[input.slot] = given->second.bytes().data();
  }
  for (size_t place = 0; place < calls_.size(); ++place) {
    auto& [kernel, slots] = calls_[place];
    std::ranges::transform(slots, operands_.begin(), [&](size_t slot) { return addresses_[slot]; });
    kernel.run(std::span(operands_).first(slots.size()), workspace_.bytes().data(), *pool_);
    if (after_call) after_call(place);
  }
  return outputs_;
}

Arrays run_model(Model model, const Arrays& inputs, ThreadPool& pool) {
  model.workload = fold_constants(std::move(model.workload));
  const Partition parts = partition(model.workload);
  std::vector<CompiledKernel> code;
  code.reserve(parts.tasks.size());
  for (const Task& task : parts.tasks) code.push_back(compile_task(task.workload));
  return Executable(model, parts.calls, code, pool).run(inputs);
}

}  // namespace tilesmith
