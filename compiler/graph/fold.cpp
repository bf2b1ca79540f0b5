#include "graph/fold.h"

#include <algorithm>

#include "graph/dependencies.h"
#include "graph/task.h"

namespace tilesmith {

void Folder::fold(Workload& workload, size_t place) {
  const Excerpt task = excerpt(workload, std::array{place});
  auto code = code_.find(task.text);
  if (code == code_.end()) {
    const CompileOptions quickly = {.code = {.optimization = Optimization::Minimal}};
    code = code_.emplace(task.text, accepted(compile(task_workload(task), {}, quickly))).first;
  }

  Tensor& tensor = workload.tensors[place];
  const Array values(tensor.type, tensor.shape);
  const auto tensor_named = [&](TensorName name) -> const Tensor& { return workload[name]; };
  const CompiledKernel& kernel = code->second;
  const auto prepared = kernel.prepare(constants_of(task.arguments, tensor_named), pool_);
  std::vector<void*> arguments(prepared.size());
  // The one parameter that it uses and that is not prepared is the output.
  for (size_t slot = 0; slot < prepared.size(); ++slot)
    arguments[slot] = prepared[slot].value_or(values).bytes().data();
  const Array workspace(Type::U8, {kernel.workspace().total(pool_.workers())});
  kernel.run(arguments, workspace.bytes().data(), pool_);

  tensor.role = Role::Const;
  tensor.values = values;
  tensor.definition.reset();
}

Array Folder::value_of(Definition definition, const Workload& workload) {
  Tensor wanted = define(workload.arena->tensor(".wanted"), Role::Let, std::move(definition));
  const std::vector<TensorName> operands = operands_of(wanted);
  const std::set<TensorName> needed = needed_for(workload, {operands.begin(), operands.end()});
  Workload part = {.arena = workload.arena};
  std::ranges::copy_if(workload.tensors, std::back_inserter(part.tensors),
                       [&](const Tensor& tensor) { return needed.contains(tensor.name); });
  part.tensors.push_back(std::move(wanted));
  for (size_t place = 0; place < part.tensors.size(); ++place) {
    if (part.tensors[place].definition) fold(part, place);
  }
  return *part.tensors.back().values;
}

}  // namespace tilesmith
