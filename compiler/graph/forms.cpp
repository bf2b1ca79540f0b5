#include "graph/forms.h"

#include <fmt/core.h>

#include "graph/winograd/winograd.h"

namespace tilesmith {
namespace {

void add_task(const Task& plain, const ChosenForm& form, Partition& parts) {
  parts.tasks.push_back({plain.name, form.workload, form.trace, form.winograd_tile.has_value()});
  if (!form.winograd_tile) return;
  parts.tasks.push_back({.name = plain.name + ":guard",
                         .workload = winograd_guard(plain.workload, *form.winograd_tile),
                         .stands_by = true});
  parts.tasks.push_back(
      {.name = plain.name + ":plain", .workload = plain.workload, .stands_by = true});
}

void add_call(size_t task, const Task& plain, const TaskArguments& arguments, Workload& model,
              Partition& parts) {
  TaskCall chosen = {task, renamed(arguments, plain.workload, parts.tasks[task].workload)};
  if (!parts.tasks[task].is_rewritten) return parts.calls.push_back(std::move(chosen));

  const TensorName flag = model.arena->tensor(fmt::format("spoils.{}", parts.calls.size()));
  model.tensors.push_back({.name = flag, .role = Role::Let, .type = Type::Bool});
  TaskCall guard = {.task = task + 1};
  for (const Tensor* tensor : interface_of(parts.tasks[guard.task].workload)) {
    const std::string& name = tensor->name.str();
    guard.arguments.emplace(name, tensor->role == Role::Output ? flag : arguments.at(name));
  }
  chosen.only_if = {flag, false};
  parts.calls.insert(parts.calls.end(), {guard, chosen, {task + 2, arguments, {{flag, true}}}});
}

}  // namespace

ChosenForm usual_form(const Workload& task, const Cpu& cpu) {
  const std::optional<int64_t> tile = usual_winograd_tile(task, model_of(cpu));
  return {.workload = tile ? with_winograd(task, *tile).value() : task, .winograd_tile = tile};
}

Partition with_forms(std::span<const Task> tasks, std::span<const TaskCall> calls,
                     const std::function<ChosenForm(size_t)>& choose, Workload& model) {
  Partition parts;
  std::map<size_t, size_t> places;
  for (const TaskCall& call : calls) {
    const auto [place, is_new] = places.emplace(call.task, parts.tasks.size());
    if (is_new) add_task(tasks[call.task], choose(call.task), parts);
    add_call(place->second, tasks[call.task], call.arguments, model, parts);
  }
  return parts;
}

}  // namespace tilesmith
