#include "graph/caches.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "graph/dependencies.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

template <class T>
std::vector<T> with_first(std::span<const T> items, size_t place) {
  std::vector<T> moved(items.begin(), items.end());
  std::rotate(moved.begin(), moved.begin() + static_cast<ptrdiff_t>(place),
              moved.begin() + static_cast<ptrdiff_t>(place) + 1);
  return moved;
}

/// `select(step < size, past[...], fresh)`, where `fresh` has the size only in `step - size`.
struct Appending {
  Expr step;
  Expr size;
  Expr past;
};

std::optional<Appending> appending_in(const Tensor& tensor) {
  if (!tensor.definition || tensor.definition->reducer || tensor.definition->step) return {};
  const Expr value = tensor.definition->value;
  if (value.op() != Op::Select || value[0].op() != Op::Lt || value[1].op() != Op::Load) return {};
  const Appending found = {value[0][0], value[0][1], value[1]};
  if (found.step.op() != Op::Var || found.size.op() != Op::Size || found.size.least() > 0)
    return {};
  const Expr fresh = substitute(value[2], {{found.step - found.size, value.arena().index(0)}});
  if (contains(fresh, found.size) || contains(fresh, found.step)) return {};
  return found;
}

bool mentions(const Tensor& tensor, Expr size) {
  Workload alone;
  alone.tensors.push_back(tensor);
  return sizes_of(alone).contains(size.name());
}

class CacheFinder {
 public:
  CacheFinder(const Model& model, std::span<const TaskCall> calls)
      : model_(model), calls_(calls), readers_(reader_counts(model.workload)) {
    for (const Tensor& tensor : model.workload.tensors) tensors_.emplace(tensor.name, &tensor);
    for (size_t call = calls.size(); call-- > 0;) {
      for (const auto& [parameter, name] : calls[call].arguments) first_calls_[name] = call;
    }
  }

  std::optional<FoundCache> at(size_t output) {
    const Tensor& present = *tensors_.at(model_.outputs[output].tensor);
    const Expr copied = present.definition->value;
    if (present.definition->reducer || copied.op() != Op::Load || readers_[present.name] > 0 ||
        !first_calls_.contains(copied.tensor()))
      return {};
    const Tensor& steps = *tensors_.at(copied.tensor());
    const std::optional<Appending> appending = appending_in(steps);
    if (!appending || steps.role != Role::Let) return {};
    const auto [step, size, past] = *appending;
    const std::vector<Expr> axes = variables_of(present.definition->axes);
    const size_t axis = std::ranges::find(axes, step) - axes.begin();
    const auto input = std::ranges::find(model_.inputs, past.tensor(), &Port::tensor);
    if (axis == axes.size() || input == model_.inputs.end() || readers_[past.tensor()] > 1 ||
        steps.definition->axes != with_first<Axis>(present.definition->axes, axis) ||
        !std::ranges::equal(copied.operands(), with_first<Expr>(axes, axis)) ||
        !std::ranges::equal(past.operands(), axes) || !only_shifts(steps, *appending, axis))
      return {};
    const std::vector<Expr> sizes = sizes_of(model_);
    readers_[past.tensor()] = 2;  // One output gets it.
    return FoundCache{steps.name,
                      {.input = static_cast<size_t>(input - model_.inputs.begin()),
                       .output = output,
                       .axis = axis,
                       .size = static_cast<size_t>(std::ranges::find(sizes, size) - sizes.begin()),
                       .appending_call = first_calls_.at(steps.name),
                       .copying_call = first_calls_.at(present.name)}};
  }

 private:
  /// Whether the task that makes `steps` gives just the new ones if the size of the past is 0.
  bool only_shifts(const Tensor& steps, const Appending& appending, size_t axis) const {
    const auto [step, size, past] = appending;
    Arena& arena = size.arena();
    const std::vector<Expr> before =
        with_first<Expr>(lengths_of(arena, *tensors_.at(past.tensor())), axis);
    const std::vector<Expr> after = lengths_of(arena, steps);
    if (before[0] != size || contains(Analyzer().simplify(after[0] - size), size) ||
        contains(steps.definition->value[2], past))
      return false;
    for (size_t other = 1; other < after.size(); ++other) {
      if (after[other] != before[other] || contains(after[other], size)) return false;
    }
    std::set<TensorName> arguments;
    for (const auto& [parameter, name] : calls_[first_calls_.at(steps.name)].arguments)
      arguments.insert(name);
    std::set<TensorName> seen = {past.tensor()};
    for (std::vector pending = operands_of(steps); !pending.empty();) {
      const Tensor& operand = *tensors_.at(pending.back());
      pending.pop_back();
      if (!seen.insert(operand.name).second) continue;
      const bool is_argument = arguments.contains(operand.name);
      if (mentions(is_argument ? Tensor{.open_shape = operand.open_shape} : operand, size))
        return false;
      if (!is_argument) std::ranges::copy(operands_of(operand), std::back_inserter(pending));
    }
    return true;
  }

  const Model& model_;
  std::span<const TaskCall> calls_;
  std::map<TensorName, int> readers_;
  std::map<TensorName, const Tensor*> tensors_;
  std::map<TensorName, size_t> first_calls_;  ///< For a let or an output, the one that makes it.
};

}  // namespace

Workload store_caches_by_step(Workload model) {
  Arena& arena = *model.arena;
  const std::map<TensorName, int> readers = reader_counts(model);
  std::set<TensorName> inputs;
  std::map<TensorName, std::pair<TensorName, size_t>> moved;
  for (Tensor& tensor : std::exchange(model.tensors, {})) {
    if (tensor.role == Role::Input) {
      inputs.insert(tensor.name);
      moved.clear();  // A basic block may start here, and those read no earlier let.
    }
    if (tensor.definition && !moved.empty()) {
      tensor.definition->value = transform(tensor.definition->value, [&](Expr e) {
        if (e.op() != Op::Load || !moved.contains(e.tensor())) return e;
        const auto [steps, axis] = moved.at(e.tensor());
        return arena.load(steps, e.type(), with_first(e.operands(), axis));
      });
    }
    const std::optional<Appending> appending = appending_in(tensor);
    if (appending && tensor.role == Role::Output && readers.contains(tensor.name) &&
        inputs.contains(appending->past.tensor())) {
      Definition& definition = *tensor.definition;
      const std::vector<Expr> axes = variables_of(definition.axes);
      const size_t axis = std::ranges::find(axes, appending->step) - axes.begin();
      const Tensor& steps = model.tensors.emplace_back(
          define(arena.tensor(tensor.name.str() + "_steps"), Role::Let,
                 {.axes = with_first<Axis>(definition.axes, axis), .value = definition.value}));
      definition.value = steps.at(arena, with_first<Expr>(axes, axis));
      moved[tensor.name] = {steps.name, axis};
    }
    model.tensors.push_back(std::move(tensor));
  }
  return model;
}

std::vector<FoundCache> find_caches(const Model& model, std::span<const TaskCall> calls) {
  std::vector<FoundCache> found;
  if (!model.exits.empty() || sizes_of(model).empty()) return found;
  CacheFinder finder(model, calls);
  for (size_t output = 0; output < model.outputs.size(); ++output) {
    if (const std::optional<FoundCache> cache = finder.at(output)) found.push_back(*cache);
  }
  return found;
}

}  // namespace tilesmith
