#include "graph/executable.h"

#include "driver/device_kernel.h"
#include "runtime/cpu_runner.h"
#include "runtime/gpu/device_runner.h"

namespace tilesmith {

Executable::Executable(const Model& model, std::span<const TaskCall> calls,
                       std::span<const CompiledKernel> code, ThreadPool& pool)
    : code_(code.begin(), code.end()),
      plan_(plan_for_cpu(model, calls, code, pool, MemoryReuse::ByLifetime)),
      outputs_(plan_.outputs) {
  std::vector<KernelEntry> bodies;
  bodies.reserve(code.size());
  for (const CompiledKernel& kernel : code) bodies.push_back(kernel.body());
  runner_ = std::make_unique<CpuRunner>(plan_, std::move(bodies), pool);
}

Executable::Executable(const Model& model, std::span<const TaskCall> calls,
                       std::span<const Kernel> kernels, Device& device)
    : plan_(plan_for_device(model, calls, kernels)),
      runner_(std::make_unique<DeviceRunner>(plan_, device_code(kernels), device)),
      outputs_(plan_.outputs) {}

const Arrays& Executable::run(const Arrays& inputs, const AfterCall& after_call) {
  runner_->run(addresses_of(plan_.inputs, inputs), outputs_.addresses, after_call);
  return outputs_.by_name;
}

}  // namespace tilesmith
