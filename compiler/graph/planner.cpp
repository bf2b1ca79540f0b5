#include "graph/planner.h"

#include <algorithm>

#include <array>
#include <set>
#include "analysis/memory_plan.h"
#include "driver/formulas.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

using Area = Plan::Area;
using Place = Plan::Place;

/// A plan that has its ports and its intermediates, and has yet to get its calls.
class PlanBuilder {
 public:
  PlanBuilder(const Model& model, std::span<const TaskCall> calls, MemoryReuse reuse)
      : plan(plan_of_ports(model)), sizes_(sizes_of(model)), requirements_(model.requirements) {
    for (const Tensor& tensor : model.workload.tensors) tensors_.emplace(tensor.name, &tensor);
    place_ports(model.inputs, Area::Input);
    place_ports(model.outputs, Area::Output);
    for (const auto& [size, value] : model.readings) {
      readings_[value] = {place_of_size(size), places_[value] = scratch(sizeof(int64_t))};
      unread_.insert(size.name());
    }
    plan.requirements = take_requirements();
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

  Plan::Call& add_call(const TaskCall& call, const Kernel& kernel) {
    plan.workspace = std::max(plan.workspace, kernel.workspace.common);
    plan.worker_workspace = std::max(plan.worker_workspace, kernel.workspace.per_worker);
    Plan::Call& added = plan.calls.emplace_back(call.task);
    if (call.only_if) added.only_if = {places_.at(call.only_if->flag), call.only_if->wanted};
    for (const auto& [parameter, name] : call.arguments) {
      if (const auto check = checks_.extract(name)) added.check = check.mapped();
    }
    if (!sizes_.empty()) added.sizing = sizing_of(call, kernel);
    return added;
  }

  Place place_of(const Buffer& parameter, const TaskArguments& arguments) {
    if (parameter.name.str() == sizes_parameter) return {Area::Sizes};
    return place_of(arguments.at(parameter.name.str()));
  }

  Plan plan;

 private:
  void place_ports(std::span<const Port> ports, Area area) {
    for (size_t i = 0; i < ports.size(); ++i)
      invariant(places_.emplace(ports[i].tensor, Place{area, i}).second,
                "two ports share a tensor");
  }

  size_t place_of_size(Expr size) const { return formula_of(size, sizes_).sizes().front(); }

  /// Those whose sizes are all known by now.
  std::vector<Plan::Requirement> take_requirements() {
    std::vector<Plan::Requirement> known;
    std::erase_if(requirements_, [&](const SizeRequirement& requirement) {
      Sizes named;
      collect_sizes(requirement.left - requirement.right, named);
      if (std::ranges::any_of(named,
                              [&](const auto& size) { return unread_.contains(size.first); }))
        return false;
      known.push_back({formula_of(requirement.left, sizes_), formula_of(requirement.right, sizes_),
                       requirement.complaint});
      return true;
    });
    return known;
  }

  Plan::Sizing sizing_of(const TaskCall& call, const Kernel& kernel) {
    const auto total = [&](int64_t constant, Expr open) {
      return formula_of(open ? open + constant : kernel.arena->index(constant), sizes_);
    };
    Plan::Sizing sizing = {
        .workspace = total(kernel.workspace.common, kernel.open_common),
        .worker_workspace = total(kernel.workspace.per_worker, kernel.open_per_worker)};
    for (const Expr size : kernel.sizes) {
      invariant(!unread_.contains(size.name()), "a size is used before it is read");
      sizing.sizes.push_back(place_of_size(size));
    }
    for (const auto& [parameter, name] : call.arguments) {
      const Tensor& tensor = named(name);
      if (const auto reading = readings_.extract(name)) {
        sizing.reading = reading.mapped();
        unread_.erase(sizes_[sizing.reading->size].name());
        sizing.requirements = take_requirements();
      }
      if (tensor.role < Role::Let || tensor.open_shape.empty() || !sized_.insert(name).second)
        continue;
      Expr bytes = tensor.open_shape[0] * size_of(tensor.type);
      for (const Expr length : std::span(tensor.open_shape).subspan(1)) bytes = bytes * length;
      sizing.needs.push_back({places_.at(name), formula_of(bytes, sizes_)});
    }
    return sizing;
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

    std::array<std::vector<TensorName>, 2> by_kind;
    std::array<std::vector<Lifetime>, 2> spans;
    for (size_t i = 0; i < tensors.size(); ++i) {
      const bool is_open = !named(tensors[i]).open_shape.empty();
      if (reuse == MemoryReuse::Never)
        places_[tensors[i]] = scratch(is_open ? 0 : lifetimes[i].bytes);
      by_kind[is_open ? 1 : 0].push_back(tensors[i]);
      spans[is_open ? 1 : 0].push_back(lifetimes[i]);
    }
    if (reuse == MemoryReuse::Never) return;
    share_a_block(by_kind[0], spans[0]);
    share_slots(by_kind[1], spans[1]);
  }

  void share_a_block(std::span<const TensorName> tensors, std::span<const Lifetime> lifetimes) {
    const auto [offsets, bytes] = plan_memory(lifetimes, cache_line);
    const size_t block = scratch(bytes).index;
    for (size_t i = 0; i < tensors.size(); ++i)
      places_[tensors[i]] = {Area::Scratch, block, offsets[i]};
  }

  /// Each slot is a block that grows.
  void share_slots(std::span<const TensorName> tensors, std::span<const Lifetime> lifetimes) {
    const size_t first = plan.scratch.size();
    const std::vector<size_t> slots = assign_slots(lifetimes);
    for (size_t i = 0; i < tensors.size(); ++i) {
      plan.scratch.resize(std::max(plan.scratch.size(), first + slots[i] + 1));
      places_[tensors[i]] = {Area::Scratch, first + slots[i]};
    }
  }

  std::vector<Expr> sizes_;
  std::vector<SizeRequirement> requirements_;     ///< Those that the plan does not have yet.
  std::map<TensorName, Plan::Reading> readings_;  ///< Likewise.
  std::set<std::string> unread_;                  ///< Their sizes.
  std::set<TensorName> sized_;  ///< Open tensors that some call has made room for.
  std::map<TensorName, const Tensor*> tensors_;
  std::map<TensorName, Place> places_;
  std::map<TensorName, Plan::Check> checks_;  ///< Those that no call has yet.
  std::map<std::string_view, size_t> constants_;
};

}  // namespace

Plan plan_of_ports(const Model& model) {
  Plan plan;
  const std::vector<Expr> sizes = sizes_of(model);
  SizeValues fixed;
  for (const Expr size : sizes) {
    const auto label = model.size_labels.find(size.name());
    const auto [least, most] = range_of(model, size);
    plan.sizes.push_back(
        {label == model.size_labels.end() ? size.name() : label->second, least, most});
    if (least == most) fixed.emplace(size.name(), least);
  }
  for (const auto& [from, to] :
       {std::pair(&model.inputs, &plan.inputs), {&model.outputs, &plan.outputs}}) {
    for (const auto& [name, tensor_name] : *from) {
      const Tensor tensor = at_sizes(model.workload[tensor_name], fixed);
      Plan::Port& port = to->emplace_back(name, tensor.type, tensor.shape);
      if (tensor.open_shape.empty()) continue;
      port.declaration = declaration_of(model, tensor);
      for (const Expr length : tensor.open_shape) {
        if (length.has_sizes()) port.shape[port.open_shape.size()] = -1;
        port.open_shape.push_back(formula_of(length, sizes));
      }
    }
  }
  return plan;
}

Plan plan_for_cpu(const Model& model, std::span<const TaskCall> calls,
                  std::span<const Module> modules, std::span<const CompiledKernel> code,
                  ThreadPool& pool, MemoryReuse reuse) {
  PlanBuilder builder(model, calls, reuse);
  for (const TaskCall& each : calls) {
    const auto& [task, arguments, condition] = each;
    const CompiledKernel& kernel = code[task];
    const auto prepared = kernel.prepare(
        constants_of(arguments, std::bind_front(&PlanBuilder::named, &builder)), pool);
    Plan::Call& call = builder.add_call(each, modules[task].kernel);
    for (size_t slot = 0; slot < prepared.size(); ++slot) {
      const Buffer& parameter = kernel.parameters()[slot];
      if (parameter.role == Role::Input || parameter.role == Role::Output) {
        call.arguments.push_back(builder.place_of(parameter, arguments));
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
    Plan::Call& call = builder.add_call(each, modules[task].kernel);
    for (const Buffer& parameter : modules[task].kernel.parameters) {
      if (parameter.role == Role::Let) {
        call.arguments.push_back(builder.scratch(byte_count(parameter.type, parameter.shape)));
        continue;
      }
      call.arguments.push_back(builder.place_of(parameter, arguments));
    }
  }
  return std::move(builder.plan);
}

}  // namespace tilesmith
