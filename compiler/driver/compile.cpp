#include "driver/compile.h"

#include "lower/walk.h"
#include "runtime/cpu_runner.h"
#include "support/error.h"

namespace tilesmith {
namespace {

LoadedCode compile_here(const Kernel& kernel, const CodeOptions& options) {
  return load_object(generate_code(kernel, options, CodeForm::Object), options);
}

}  // namespace

struct CompiledKernel::State {
  State(Kernel kernel, LoadedCode loaded)
      : arena(kernel.arena),
        parameters(kernel.parameters),
        used_by_body(tensors_accessed(kernel.body)),
        workspace(kernel.workspace),
        code(std::move(loaded)) {}

  std::shared_ptr<Arena> arena;  ///< It holds the parameters' names.
  std::vector<Buffer> parameters;
  std::set<TensorName> used_by_body;
  WorkspaceSize workspace;
  LoadedCode code;
};

CompiledKernel::CompiledKernel(const Kernel& kernel, Optimization optimization, const Cpu& cpu)
    : state_(std::make_shared<const State>(
          kernel, compile_here(kernel, {.optimization = optimization, .cpu = cpu}))) {}

CompiledKernel CompiledKernel::without_body(const Kernel& kernel) {
  Kernel setup = kernel;
  setup.body.clear();
  CompiledKernel compiled;
  compiled.state_ = std::make_shared<const State>(
      kernel, setup.setup.empty() ? LoadedCode() : compile_here(setup, {}));
  return compiled;
}

const std::vector<Buffer>& CompiledKernel::parameters() const {
  return state_->parameters;
}
WorkspaceSize CompiledKernel::workspace() const {
  return state_->workspace;
}
KernelEntry CompiledKernel::body() const {
  return state_->code.body;
}
std::span<const std::byte> CompiledKernel::text() const {
  return state_->code.text;
}

std::vector<std::optional<Array>> CompiledKernel::prepare(const Arrays& constants,
                                                          ThreadPool& pool) const {
  std::vector<std::optional<Array>> values(parameters().size());
  std::vector<void*> arguments(values.size());
  for (size_t slot = 0; slot < values.size(); ++slot) {
    const Buffer& parameter = parameters()[slot];
    if (parameter.role != Role::Const && parameter.role != Role::Let) continue;
    values[slot] = parameter.role == Role::Const ? constants.at(parameter.name.str())
                                                 : Array(parameter.type, parameter.shape);
    invariant(values[slot]->type() == parameter.type &&
                  values[slot]->size() == element_count(parameter.shape),
              "a const is given values of another type or size");
    arguments[slot] = values[slot]->bytes().data();
  }
  const Array scratch(Type::U8, {workspace().total(pool.workers())});
  setup(arguments, scratch.bytes().data(), pool);
  for (size_t slot = 0; slot < values.size(); ++slot) {
    if (!state_->used_by_body.contains(parameters()[slot].name)) values[slot].reset();
  }
  return values;
}

void CompiledKernel::setup(std::span<void* const> arguments, std::byte* workspace,
                           ThreadPool& pool) const {
  invariant(arguments.size() == parameters().size(),
            "a kernel is given the wrong number of arguments");
  if (state_->code.setup != nullptr) call_kernel(state_->code.setup, arguments, workspace, pool);
}

void CompiledKernel::run(std::span<void* const> arguments, std::byte* workspace,
                         ThreadPool& pool) const {
  invariant(arguments.size() == parameters().size(),
            "a kernel is given the wrong number of arguments");
  call_kernel(body(), arguments, workspace, pool);
}

BoundKernel::BoundKernel(CompiledKernel code, const Arrays& constants, ThreadPool& pool)
    : code_(std::move(code)),
      constants_(code_.prepare(constants, pool)),
      arguments_(code_.parameters().size()) {
  const std::vector<Buffer>& parameters = code_.parameters();
  for (const Role role : {Role::Input, Role::Output}) {
    for (size_t slot = 0; slot < parameters.size(); ++slot) {
      if (parameters[slot].role != role) continue;
      operands_.push_back(parameters[slot]);
      operand_slots_.push_back(slot);
    }
  }
  for (size_t slot = 0; slot < parameters.size(); ++slot) {
    if (constants_[slot]) arguments_[slot] = constants_[slot]->bytes().data();
  }
}

void BoundKernel::run(std::span<void* const> operands, std::byte* workspace, ThreadPool& pool) {
  invariant(operands.size() == operand_slots_.size(),
            "a kernel is given the wrong number of operands");
  for (size_t i = 0; i < operands.size(); ++i) arguments_[operand_slots_[i]] = operands[i];
  code_.run(arguments_, workspace, pool);
}

}  // namespace tilesmith
