#include "driver/compiled_kernel.h"

#include "lower/walk.h"
#include "runtime/cpu_runner.h"
#include "support/error.h"

namespace tilesmith {

CompiledKernel::CompiledKernel(const Kernel& kernel, LoadedCode code)
    : arena_(kernel.arena),
      parameters_(kernel.parameters),
      used_by_body_(tensors_accessed(kernel.body)),
      workspace_(kernel.workspace),
      code_(std::move(code)) {}

CompiledKernel::CompiledKernel(const Module& module)
    : CompiledKernel(module.kernel, load_object(module.code, module.options).front()) {}

CompiledKernel::CompiledKernel(const Kernel& kernel, const CodeOptions& options)
    : CompiledKernel(kernel, load_object(generate_code(kernel, options), options).front()) {}

CompiledKernel CompiledKernel::without_body(const Kernel& kernel) {
  Kernel setup = kernel;
  setup.body.clear();
  return {kernel,
          setup.setup.empty() ? LoadedCode() : load_object(generate_code(setup, {}), {}).front()};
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
    if (!used_by_body_.contains(parameters()[slot].name)) values[slot].reset();
  }
  return values;
}

void CompiledKernel::setup(std::span<void* const> arguments, std::byte* workspace,
                           ThreadPool& pool) const {
  invariant(arguments.size() == parameters().size(),
            "a kernel is given the wrong number of arguments");
  if (code_.setup != nullptr) call_kernel(code_.setup, arguments, workspace, pool);
}

void CompiledKernel::run(std::span<void* const> arguments, std::byte* workspace,
                         ThreadPool& pool) const {
  invariant(arguments.size() == parameters().size(),
            "a kernel is given the wrong number of arguments");
  call_kernel(body(), arguments, workspace, pool);
}

}  // namespace tilesmith
