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
      : plan(plan_of_ports(model)),
        arena_(*model.workload.arena),
        sizes_(sizes_of(model)),
        requirements_(model.requirements),
        exits_(model.exits) {
    for (const Tensor& tensor : model.workload.tensors) tensors_.emplace(tensor.name, &tensor);
    place_ports(model.inputs, Area::Input);
    place_ports(model.outputs, Area::Output);
    for (const auto& [size, value] : model.readings) {
      readings_[value] = {place_of_size(size), places_[value] = scratch(sizeof(int64_t))};
      unread_.insert(size.name());
    }
    plan.requirements = take_requirements();
    find_blocks(calls);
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
    if (block_ < exits_.size() && plan.calls.size() == starts_[block_ + 1]) {
      added.exit = plan_exit(exits_[block_++]);
      on_entry_.push_back(take_requirements());
    }
    return added;
  }

  Plan finish() && {
    for (size_t block = 0; block < exits_.size(); ++block) {
      std::vector<Plan::Jump>& jumps = plan.calls[starts_[block + 1] - 1].exit.value().jumps;
      for (size_t i = 0; i < jumps.size(); ++i)
        jumps[i].requirements = on_entry_[exits_[block].jumps[i].to - 1];
    }
    return std::move(plan);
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

  /// Nothing reads a block's last tensor, so the block ends with the last call that has it.
  void find_blocks(std::span<const TaskCall> calls) {
    if (exits_.empty()) return;
    std::map<TensorName, size_t> ends;
    for (size_t call = 0; call < calls.size(); ++call) {
      for (const auto& [parameter, name] : calls[call].arguments) ends[name] = call + 1;
    }
    for (const auto& [last, jumps] : exits_) {
      starts_.push_back(ends.at(last));
      give_own_block(last);
      for (const Jump& jump : jumps) {
        for (const auto& [from, to] : jump.handovers) {
          swapped_.insert(from);
          give_own_block(from);
          give_own_block(to);
        }
        for (const auto& [from, to] : jump.rows) give_own_block(from);
        for (const TensorName stack : jump.stacks) give_own_block(stack);
      }
    }
  }

  void give_own_block(TensorName name) {
    const Tensor& tensor = named(name);
    if (!places_.contains(name))
      places_[name] =
          scratch(tensor.open_shape.empty() ? byte_count(tensor.type, tensor.shape) : 0);
  }

  Formula bytes_of(const Tensor& tensor) const {
    Expr bytes = arena_.index(size_of(tensor.type));
    for (const Expr length : lengths_of(arena_, tensor)) bytes = bytes * length;
    return formula_of(bytes, sizes_);
  }

  /// Without its requirements.
  Plan::Exit plan_exit(const BlockExit& exit) const {
    const auto block_of = [&](TensorName name) { return places_.at(name).index; };
    Plan::Exit planned;
    if (exit.jumps.size() > 1) planned.flag = places_.at(exit.last);
    for (const Jump& jump : exit.jumps) {
      Plan::Jump& own = planned.jumps.emplace_back(Plan::Jump{.to = starts_[jump.to]});
      for (const auto& [from, to] : jump.rows)
        own.rows.push_back({block_of(from), bytes_of(named(from)), block_of(to)});
      for (const TensorName stack : jump.stacks) own.stacks.push_back(block_of(stack));
      for (const auto& [size, length] : jump.settings)
        own.settings.push_back({place_of_size(size), formula_of(length, sizes_)});
      for (const auto& [from, to] : jump.handovers)
        own.swaps.push_back({block_of(from), block_of(to)});
    }
    return planned;
  }

  /// Those of this block whose sizes are all known by now.
  std::vector<Plan::Requirement> take_requirements() {
    std::vector<Plan::Requirement> known;
    std::erase_if(requirements_, [&](const SizeRequirement& requirement) {
      if (requirement.block != block_) return false;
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
      // A swap may have left a smaller block in the place of a tensor with a fixed shape.
      const bool may_lack_room = !tensor.open_shape.empty() || swapped_.contains(name);
      if (tensor.role >= Role::Let && may_lack_room && sized_.insert(name).second)
        sizing.needs.push_back({places_.at(name), bytes_of(tensor)});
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
        if (tensor.role < Role::Let || places_.contains(name)) continue;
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

    last_through_loops(lifetimes);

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

  /// What a loop reads from before it, every trip needs. Inner loops end first.
  void last_through_loops(std::span<Lifetime> lifetimes) const {
    for (size_t block = 0; block < exits_.size(); ++block) {
      for (const Jump& jump : exits_[block].jumps) {
        if (jump.to > block) continue;
        for (Lifetime& lifetime : lifetimes) {
          if (lifetime.first < starts_[jump.to] && lifetime.last >= starts_[jump.to])
            lifetime.last = std::max(lifetime.last, starts_[block + 1] - 1);
        }
      }
    }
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

  Arena& arena_;
  std::vector<Expr> sizes_;
  std::vector<SizeRequirement> requirements_;     ///< Those that the plan does not have yet.
  std::map<TensorName, Plan::Reading> readings_;  ///< Likewise.
  std::set<std::string> unread_;                  ///< Their sizes.
  std::set<TensorName> sized_;  ///< Open tensors that some call has made room for.
  std::map<TensorName, const Tensor*> tensors_;
  std::map<TensorName, Place> places_;
  std::map<TensorName, Plan::Check> checks_;  ///< Those that no call has yet.
  std::map<std::string_view, size_t> constants_;

  const std::vector<BlockExit>& exits_;
  std::vector<size_t> starts_ = {0};                      ///< The first call of each basic block.
  size_t block_ = 0;                                      ///< That of the next call.
  std::set<TensorName> swapped_;                          ///< What jumps hand over.
  std::vector<std::vector<Plan::Requirement>> on_entry_;  ///< To each block after the first.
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
  return std::move(builder).finish();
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
  return std::move(builder).finish();
}

}  // namespace tilesmith
