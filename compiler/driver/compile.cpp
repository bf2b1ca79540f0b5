#include "driver/compile.h"

#include "lower/walk.h"
#include "support/error.h"

namespace tilesmith {
namespace {

void parallel_for(void* pool, LoopBody body, void* closure, int64_t count) {
  static_cast<ThreadPool*>(pool)->run(body, closure, count);
}

}  // namespace

struct CompiledKernel::State {
  std::shared_ptr<Arena> arena;  ///< It holds the parameters' names.
  std::vector<Buffer> parameters;
  std::set<TensorName> used_by_body;
  WorkspaceSize workspace;
  LoadedCode code;
};

CompiledKernel::CompiledKernel(const Kernel& kernel, Optimization optimization) {
  Block body = kernel.body;
  state_ = std::make_shared<const State>(
      State{.arena = kernel.arena,
            .parameters = kernel.parameters,
            .used_by_body = tensors_accessed(body),
            .workspace = kernel.workspace,
            .code = load_object(generate_code(kernel, optimization, CodeForm::Object))});
}

const std::vector<Buffer>& CompiledKernel::parameters() const {
  return state_->parameters;
}
WorkspaceSize CompiledKernel::workspace() const {
  return state_->workspace;
}

bool CompiledKernel::body_uses(size_t parameter) const {
  return state_->used_by_body.contains(state_->parameters[parameter].name);
}

void CompiledKernel::setup(std::span<void* const> arguments, std::byte* workspace,
                           ThreadPool& pool) const {
  invariant(arguments.size() == parameters().size(),
            "a kernel is given the wrong number of arguments");
  state_->code.setup(arguments.data(), workspace, parallel_for, &pool);
}

void CompiledKernel::run(std::span<void* const> arguments, std::byte* workspace,
                         ThreadPool& pool) const {
  invariant(arguments.size() == parameters().size(),
            "a kernel is given the wrong number of arguments");
  state_->code.body(arguments.data(), workspace, parallel_for, &pool);
}

BoundKernel::BoundKernel(CompiledKernel code, const Arrays& constants, ThreadPool& pool)
    : code_(std::move(code)), arguments_(code_.parameters().size()) {
  const std::vector<Buffer>& parameters = code_.parameters();
  for (const Role role : {Role::Input, Role::Output}) {
    for (size_t slot = 0; slot < parameters.size(); ++slot) {
      if (parameters[slot].role != role) continue;
      operands_.push_back(parameters[slot]);
      operand_slots_.push_back(slot);
    }
  }
  for (size_t slot = 0; slot < parameters.size(); ++slot) {
    const Buffer& parameter = parameters[slot];
    if (parameter.role != Role::Const && parameter.role != Role::Let) continue;
    const Array values = parameter.role == Role::Const ? constants.at(parameter.name.str())
                                                       : Array(parameter.type, parameter.shape);
    invariant(values.type() == parameter.type && values.size() == element_count(parameter.shape),
              "a const is given values of another type or size");
    arguments_[slot] = values.bytes().data();
    if (code_.body_uses(slot) || parameter.role == Role::Let) constants_.push_back(values);
  }
  const Array scratch(Type::U8, {workspace().total(pool.workers())});
  code_.setup(arguments_, scratch.bytes().data(), pool);
}

void BoundKernel::run(std::span<void* const> operands, std::byte* workspace, ThreadPool& pool) {
  invariant(operands.size() == operand_slots_.size(),
            "a kernel is given the wrong number of operands");
  for (size_t i = 0; i < operands.size(); ++i) arguments_[operand_slots_[i]] = operands[i];
  code_.run(arguments_, workspace, pool);
}

std::string llvm_text(const Kernel& kernel, Optimization optimization) {
  return generate_code(kernel, optimization, CodeForm::Llvm);
}

std::string assembly_text(const Kernel& kernel, Optimization optimization) {
  return generate_code(kernel, optimization, CodeForm::Assembly);
}

}  // namespace tilesmith
