#include "graph/layouts/layout_planner.h"

#include <fmt/format.h>

#include <cmath>

#include "arith/validate.h"
#include "ir/text/print.h"
#include "support/error.h"

namespace tilesmith {
namespace {

std::string layout_name(int64_t block) {
  return block == 0 ? "plain" : fmt::format("{}c", block);
}

Selection::Edge edge(const Selection& problem, size_t from, size_t to,
                     const std::function<double(size_t, size_t)>& cost) {
  Selection::Matrix costs(problem.nodes[from].size(), Selection::Costs(problem.nodes[to].size()));
  for (size_t i = 0; i < costs.size(); ++i) {
    for (size_t j = 0; j < costs[i].size(); ++j) costs[i][j] = cost(i, j);
  }
  return {from, to, std::move(costs)};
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
  const Workload in_blocks = blocked(task.workload, arguments, block);
  try {
    validate(in_blocks);
  } catch (const InputError&) {
    return;  // The divisions hide from the analysis that its reads are in bounds.
  }
  variant.task = add_task(task.name + ":" + layout_name(block), in_blocks);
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
  std::map<TensorName, std::vector<Passage>> by_tensor;
  for (const Passage& passage : passages_) by_tensor[passage.tensor].push_back(passage);
  for (const auto& [tensor, passages] : by_tensor) {
    if (passages.size() > 1) {
      add_shared(problem, passages, cost);
      continue;
    }
    const Passage& only = passages[0];
    problem.edges.push_back(edge(problem, only.from, only.to, [&](size_t i, size_t j) {
      return conversion_cost(tensor, block_of(tensor, only.from, i), block_of(tensor, only.to, j),
                             cost);
    }));
  }
  Selection::Choice best = problem.is_chain() ? select_on_chain(problem) : select_by_pbqp(problem);
  const Selection::Choice plain(best.size(), 0);
  if (problem.cost_of(best) >= problem.cost_of(plain)) best = plain;
  best.resize(variants_.size());
  return best;
}

double LayoutPlanner::conversion_cost(TensorName tensor, int64_t from, int64_t to,
                                      const Cost& cost) const {
  return from == to ? 0 : cost(conversions_.at({tensor, from, to})).value_or(INFINITY);
}

/// Its readers share their conversions. So it becomes a node, whose options say which variant makes
/// it, and in which layouts it is then to be had.
void LayoutPlanner::add_shared(Selection& problem, std::span<const Passage> passages,
                               const Cost& cost) const {
  const TensorName tensor = passages[0].tensor;
  const size_t maker = passages[0].from;
  std::set<int64_t> wanted;
  for (const Passage& passage : passages) {
    for (size_t j = 0; j < variants_[passage.to].size(); ++j)
      wanted.insert(block_of(tensor, passage.to, j));
  }
  std::vector<std::pair<size_t, std::set<int64_t>>> options;
  Selection::Costs costs;
  for (size_t i = 0; i < variants_[maker].size(); ++i) {
    const int64_t made = block_of(tensor, maker, i);
    const size_t first = options.size();
    options.push_back({i, {made}});
    costs.push_back(0);
    for (const int64_t block : wanted) {
      for (size_t without = first, end = options.size(); block != made && without < end;
           ++without) {
        options.push_back(options[without]);
        options.back().second.insert(block);
        costs.push_back(costs[without] + conversion_cost(tensor, made, block, cost));
      }
    }
  }
  const size_t node = problem.nodes.size();
  problem.nodes.push_back(std::move(costs));
  problem.edges.push_back(edge(problem, maker, node, [&](size_t i, size_t option) {
    return options[option].first == i ? 0 : INFINITY;
  }));
  for (const Passage& passage : passages) {
    problem.edges.push_back(edge(problem, node, passage.to, [&](size_t option, size_t j) {
      return options[option].second.contains(block_of(tensor, passage.to, j)) ? 0 : INFINITY;
    }));
  }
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
