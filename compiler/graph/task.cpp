#include "graph/task.h"

#include <fmt/core.h>

#include "arith/validate.h"
#include "graph/dependencies.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

/// It looks backwards: a model has thousands of tensors, and most operands are close by.
const Tensor& tensor_before(const Workload& model, size_t place, TensorName name) {
  while (place-- > 0) {
    if (model.tensors[place].name == name) return model.tensors[place];
  }
  internal_error(name.str() + " is read before it is defined");
}

}  // namespace

Excerpt excerpt(const Workload& model, std::span<const size_t> members,
                const std::set<TensorName>& unpacked) {
  Arena& arena = *model.arena;
  Workload task = {.arena = model.arena};
  TaskArguments arguments;
  std::map<TensorName, TensorName> renamed;
  std::map<Role, int> counts;

  const auto adopt = [&](const Tensor& tensor, Role role) -> Tensor& {
    constexpr std::array prefixes = {"In", "Const", "T", "Out"};
    const TensorName name =
        arena.tensor(fmt::format("{}{}", prefixes[static_cast<size_t>(role)], counts[role]++));
    renamed.emplace(tensor.name, name);
    if (role != Role::Let) arguments.emplace(name.str(), tensor.name);
    return task.tensors.emplace_back(Tensor{.name = name,
                                            .role = role,
                                            .type = tensor.type,
                                            .shape = tensor.shape,
                                            .open_shape = tensor.open_shape});
  };

  for (const size_t member : members) {
    const Tensor& tensor = model.tensors[member];
    for (const TensorName name : operands_of(tensor)) {
      if (renamed.contains(name)) continue;
      const Tensor& operand = tensor_before(model, member, name);
      adopt(operand,
            operand.role == Role::Const && !unpacked.contains(name) ? Role::Const : Role::Input);
    }
    Definition& definition = adopt(tensor, member == members.back() ? Role::Output : Role::Let)
                                 .definition.emplace(*tensor.definition);
    definition.value = transform(definition.value, [&](Expr e) {
      return e.op() == Op::Load ? arena.load(renamed.at(e.tensor()), e.type(), e.operands()) : e;
    });
  }
  return {.text = to_string(task), .arguments = std::move(arguments)};
}

Arrays constants_of(const TaskArguments& arguments,
                    const std::function<const Tensor&(TensorName)>& tensor_named) {
  Arrays constants;
  for (const auto& [name, argument] : arguments) {
    const Tensor& tensor = tensor_named(argument);
    if (tensor.role == Role::Const) constants.emplace(name, tensor.values.value());
  }
  return constants;
}

std::vector<const Tensor*> interface_of(const Workload& workload) {
  std::vector<const Tensor*> tensors;
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role != Role::Let) tensors.push_back(&tensor);
  }
  return tensors;
}

Workload task_workload(const Excerpt& excerpt) {
  try {
    Workload workload = parse_case(excerpt.text).workload;
    validate(workload);
    return workload;
  } catch (const InputError& error) {
    // The operators have checked the model, so this text is theirs and not the user's.
    internal_error(fmt::format("an operator's definition is invalid: {}",
                               error.in({.name = "task", .text = excerpt.text}).what()));
  }
}

}  // namespace tilesmith
