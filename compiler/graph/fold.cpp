#include "graph/fold.h"

#include <algorithm>

#include "graph/compile_task.h"
#include "graph/dependencies.h"
#include "graph/task.h"

namespace tilesmith {

struct Folder::State {
  std::map<std::string, CompiledKernel> code;
  ThreadPool pool{1};
};

Folder::Folder() : state_(std::make_unique<State>()) {}
Folder::~Folder() = default;

void Folder::fold(Workload& workload, size_t place) {
  const Excerpt task = excerpt(workload, std::array{place});
  auto code = state_->code.find(task.text);
  if (code == state_->code.end()) {
    code = state_->code.emplace(task.text, compile_task(task_workload(task), Optimization::Minimal))
               .first;
  }

  Tensor& tensor = workload.tensors[place];
  const Array values(tensor.type, tensor.shape);
  const auto tensor_named = [&](TensorName name) -> const Tensor& { return workload[name]; };
  BoundKernel kernel(code->second, constants_of(task.arguments, tensor_named), state_->pool);
  const Array workspace(Type::U8, {kernel.workspace().total(state_->pool.workers())});
  kernel.run(std::array<void*, 1>{values.bytes().data()}, workspace.bytes().data(), state_->pool);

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
