#include "graph/layout_planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ir/print.h"

namespace tilesmith {
namespace {

/// Times that lie closer than this are noise, and are no reason to leave the plain layout.
constexpr double doubt = 1.03;

std::string layout_name(int64_t block) {
  return block == 0 ? "plain" : fmt::format("{}c", block);
}

}  // namespace

LayoutPlanner::LayoutPlanner(const Workload& model, Partition plain,
                             std::span<const int64_t> blocks)
    : parts_(std::move(plain)), channels_(channels_in(model)), variants_(parts_.calls.size()) {
  std::map<TensorName, size_t> makers;
  for (size_t call = 0; call < parts_.calls.size(); ++call) {
    variants_[call] = {{.task = parts_.calls[call].task}};
    for (const int64_t block : blocks) add_variant(model, call, block);
    for (const auto& [parameter, tensor] : parts_.calls[call].arguments) {
      if (model[tensor].role != Role::Let || !channels_.contains(tensor)) continue;
      const size_t maker = makers.try_emplace(tensor, call).first->second;
      if (maker != call) passages_.push_back({tensor, maker, call});
    }
  }

  first_conversion_ = parts_.tasks.size();
  for (const auto& [name, from, to] : passages_) {
    const Tensor& tensor = model[name];
    for (size_t i = 0; i < variants_[from].size(); ++i) {
      for (size_t j = 0; j < variants_[to].size(); ++j) {
        const int64_t made = block_of(name, from, i);
        const int64_t needed = block_of(name, to, j);
        if (made == needed) continue;
        conversions_[{name, made, needed}] = add_task(
            fmt::format("{}:{}-to-{}", name.str(), layout_name(made), layout_name(needed)),
            layout_conversion(tensor.type, tensor.shape, channels_.at(name), made, needed));
      }
    }
  }
}

size_t LayoutPlanner::add_task(const std::string& name, const Workload& workload) {
  const auto [known, is_new] = tasks_by_text_.emplace(to_string(workload), parts_.tasks.size());
  if (is_new) parts_.tasks.push_back({name, task_workload({.text = known->first})});
  return known->second;
}

void LayoutPlanner::add_variant(const Workload& model, size_t call, int64_t block) {
  const Task task = parts_.tasks[parts_.calls[call].task];
  Variant variant = {.block = block};
  Channels arguments;
  for (const auto& [parameter, name] : parts_.calls[call].arguments) {
    const auto channels = channels_.find(name);
    if (channels == channels_.end() || model[name].role != Role::Let ||
        !can_block(model[name].shape, channels->second, block)) {
      continue;
    }
    arguments.emplace(task.workload.find(parameter)->name, channels->second);
    variant.blocked.insert(name);
  }
  if (arguments.empty()) return;
  variant.task =
      add_task(task.name + ":" + layout_name(block), blocked(task.workload, arguments, block));
  variants_[call].push_back(std::move(variant));
}

int64_t LayoutPlanner::block_of(TensorName tensor, size_t call, size_t variant) const {
  const Variant& chosen = variants_[call][variant];
  return chosen.blocked.contains(tensor) ? chosen.block : 0;
}

Selection::Choice LayoutPlanner::choose(const Cost& cost) const {
  Selection problem;
  for (const std::vector<Variant>& variants : variants_) {
    // With nothing to compare them with, the others cannot be chosen.
    const std::optional<double> plain = cost(variants[0].task);
    Selection::Costs& costs = problem.nodes.emplace_back(1, plain.value_or(0));
    for (const Variant& variant : std::span(variants).subspan(1))
      costs.push_back(plain ? cost(variant.task).value_or(INFINITY) * doubt : INFINITY);
  }
  // A conversion that two calls share is counted for both.
  for (const auto& [tensor, from, to] : passages_) {
    Selection::Matrix costs(variants_[from].size(), Selection::Costs(variants_[to].size()));
    for (size_t i = 0; i < costs.size(); ++i) {
      for (size_t j = 0; j < costs[i].size(); ++j) {
        const auto found =
            conversions_.find({tensor, block_of(tensor, from, i), block_of(tensor, to, j)});
        if (found != conversions_.end()) costs[i][j] = cost(found->second).value_or(INFINITY);
      }
    }
    problem.edges.push_back({from, to, std::move(costs)});
  }
  const Selection::Choice best =
      problem.is_chain() ? select_on_chain(problem) : select_by_pbqp(problem);
  const Selection::Choice plain(best.size(), 0);
  return problem.cost_of(best) < problem.cost_of(plain) ? best : plain;
}

std::vector<TaskCall> LayoutPlanner::calls_for(const Selection::Choice& choice,
                                               Workload& model) const {
  std::vector<TaskCall> calls;
  std::set<TensorName> converted;
  auto passage = passages_.begin();
  for (size_t place = 0; place < parts_.calls.size(); ++place) {
    TaskCall call = {variants_[place][choice[place]].task, parts_.calls[place].arguments};
    for (; passage != passages_.end() && passage->to == place; ++passage) {
      const TensorName tensor = passage->tensor;
      const int64_t made = block_of(tensor, passage->from, choice[passage->from]);
      const int64_t needed = block_of(tensor, place, choice[place]);
      if (made == needed) continue;
      // No tensor of a model has a colon in its name.
      const TensorName copy = model.arena->tensor(tensor.str() + ":" + layout_name(needed));
      if (converted.insert(copy).second) {
        model.tensors.push_back(Tensor(model[tensor]));
        model.tensors.back().name = copy;
        calls.push_back(
            {conversions_.at({tensor, made, needed}), {{"In0", tensor}, {"Out0", copy}}});
      }
      for (auto& [parameter, argument] : call.arguments) {
        if (argument == tensor) argument = copy;
      }
    }
    calls.push_back(std::move(call));
  }
  return calls;
}

}  // namespace tilesmith
