#include "graph/executable.h"

#include "driver/device_kernel.h"
#include "runtime/cpu_runner.h"
#include "runtime/gpu/device_runner.h"

namespace tilesmith {

Executable::Executable(const Model& model, std::span<const TaskCall> calls,
                       std::span<const Module> modules, ThreadPool& pool)
    : code_(modules.begin(), modules.end()),
      plan_(plan_for_cpu(model, calls, code_, pool, MemoryReuse::ByLifetime)),
      outputs_(plan_.outputs) {
  std::vector<KernelEntry> bodies;
  bodies.reserve(code_.size());
  for (const CompiledKernel& kernel : code_) bodies.push_back(kernel.body());
  runner_ = std::make_unique<CpuRunner>(plan_, std::move(bodies), pool);
}

Executable::Executable(const Model& model, std::span<const TaskCall> calls,
                       std::span<const Module> modules, Device& device)
    : plan_(plan_for_device(model, calls, modules)),
      runner_(std::make_unique<DeviceRunner>(plan_, device_code(kernels_of(modules)), device)),
      outputs_(plan_.outputs) {}

const Arrays& Executable::run(const Arrays& inputs, const AfterCall& after_call) {
  runner_->run(addresses_of(plan_.inputs, inputs), outputs_.addresses, after_call);
  return outputs_.by_name;
}

}  // namespace tilesmith
