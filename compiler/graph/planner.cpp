#include "graph/planner.h"

#include <algorithm>

#include "analysis/memory_plan.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

using Area = Plan::Area;
using Place = Plan::Place;

/// A plan that has its ports and its intermediates, and has yet to get its calls.
class PlanBuilder {
 public:
  PlanBuilder(const Model& model, std::span<const TaskCall> calls, MemoryReuse reuse) {
    for (const Tensor& tensor : model.workload.tensors) tensors_.emplace(tensor.name, &tensor);
    add_ports(model.inputs, Area::Input, plan.inputs);
    add_ports(model.outputs, Area::Output, plan.outputs);
    for (const auto& [farthest, range] : model.index_checks)
      checks_[farthest] = {places_[farthest] = scratch(sizeof(uint64_t)), range};
    add_intermediates(calls, model.shares_memory ? reuse : MemoryReuse::Never);
  }

  const Tensor& named(TensorName name) const { return *tensors_.at(name); }

  Place place_of(TensorName name) {
    const Tensor& tensor = named(name);
    return tensor.role == Role::Const ? constant(*tensor.values) : places_.at(tensor.name);
  }

  /// Equal values share a place, so tied weights are stored once.
  Place constant(const Array& values) {
    const auto [known, is_new] =
        constants_.emplace(std::string_view(reinterpret_cast<const char*>(values.bytes().data()),
                                            values.bytes().size()),
                           plan.constants.size());
    if (is_new) plan.constants.push_back(values);
    return {Area::Constant, known->second};
  }

  Place scratch(int64_t bytes) {
    plan.scratch.push_back(bytes);
    return {Area::Scratch, plan.scratch.size() - 1};
  }

  Plan::Call& add_call(const TaskCall& call, WorkspaceSize workspace) {
    plan.workspace = std::max(plan.workspace, workspace.common);
    plan.worker_workspace = std::max(plan.worker_workspace, workspace.per_worker);
    Plan::Call& added = plan.calls.emplace_back(call.task);
    if (call.only_if) added.only_if = {places_.at(call.only_if->flag), call.only_if->wanted};
    for (const auto& [parameter, name] : call.arguments) {
      if (const auto check = checks_.extract(name)) added.check = check.mapped();
    }
    return added;
  }

  Plan plan;

 private:
  void add_ports(std::span<const Port> ports, Area area, std::vector<Plan::Port>& to) {
    for (const auto& [name, tensor] : ports) {
      invariant(places_.emplace(tensor, Place{area, to.size()}).second, "two ports share a tensor");
      to.push_back({name, named(tensor).type, named(tensor).shape});
    }
  }

  void add_intermediates(std::span<const TaskCall> calls, MemoryReuse reuse) {
    std::vector<TensorName> tensors;
    std::vector<Lifetime> lifetimes;
    std::map<TensorName, size_t> numbers;
    for (size_t call = 0; call < calls.size(); ++call) {
      for (const auto& [parameter, name] : calls[call].arguments) {
        const Tensor& tensor = named(name);
        if (tensor.role != Role::Let) continue;
        const auto [known, is_new] = numbers.emplace(name, tensors.size());
        if (is_new) {
          tensors.push_back(name);
          lifetimes.push_back({byte_count(tensor.type, tensor.shape), call, 0});
        }
        lifetimes[known->second].last = call;
      }
      if (const auto& condition = calls[call].only_if)
        lifetimes[numbers.at(condition->flag)].last = call;
    }

    if (reuse == MemoryReuse::Never) {
      for (size_t i = 0; i < tensors.size(); ++i) places_[tensors[i]] = scratch(lifetimes[i].bytes);
      return;
    }
    const auto [offsets, bytes] = plan_memory(lifetimes, cache_line);
    const size_t block = scratch(bytes).index;
    for (size_t i = 0; i < tensors.size(); ++i)
      places_[tensors[i]] = {Area::Scratch, block, offsets[i]};
  }

  std::map<TensorName, const Tensor*> tensors_;
  std::map<TensorName, Place> places_;
  std::map<TensorName, Plan::Check> checks_;  ///< Those that no call has yet.
  std::map<std::string_view, size_t> constants_;
};

}  // namespace

Plan plan_for_cpu(const Model& model, std::span<const TaskCall> calls,
                  std::span<const CompiledKernel> code, ThreadPool& pool, MemoryReuse reuse) {
  PlanBuilder builder(model, calls, reuse);
  for (const TaskCall& each : calls) {
    const auto& [task, arguments, condition] = each;
    const CompiledKernel& kernel = code[task];
    const auto prepared = kernel.prepare(
        constants_of(arguments, std::bind_front(&PlanBuilder::named, &builder)), pool);
    Plan::Call& call = builder.add_call(each, kernel.workspace());
    for (size_t slot = 0; slot < prepared.size(); ++slot) {
      const Buffer& parameter = kernel.parameters()[slot];
      if (parameter.role == Role::Input || parameter.role == Role::Output) {
        call.arguments.push_back(builder.place_of(arguments.at(parameter.name.str())));
      } else {
        call.arguments.push_back(prepared[slot] ? builder.constant(*prepared[slot]) : Place());
      }
    }
  }
  return std::move(builder.plan);
}

Plan plan_for_device(const Model& model, std::span<const TaskCall> calls,
                     std::span<const Module> modules, MemoryReuse reuse) {
  PlanBuilder builder(model, calls, reuse);
  for (const TaskCall& each : calls) {
    const auto& [task, arguments, condition] = each;
    Plan::Call& call = builder.add_call(each, modules[task].kernel.workspace);
    for (const Buffer& parameter : modules[task].kernel.parameters) {
      if (parameter.role == Role::Let) {
        call.arguments.push_back(builder.scratch(byte_count(parameter.type, parameter.shape)));
        continue;
      }
      call.arguments.push_back(builder.place_of(arguments.at(parameter.name.str())));
    }
  }
  return std::move(builder.plan);
}

}  // namespace tilesmith
