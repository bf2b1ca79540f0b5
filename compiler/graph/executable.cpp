#include "graph/executable.h"

#include "driver/device_kernel.h"
#include "runtime/cpu_runner.h"
#include "runtime/gpu/device_runner.h"

namespace tilesmith {

Executable::Executable(const Model& model, std::span<const TaskCall> calls,
                       std::span<const Module> modules, ThreadPool& pool)
    : code_(modules.begin(), modules.end()) {
  std::vector<KernelEntry> bodies;
  bodies.reserve(code_.size());
  for (const CompiledKernel& kernel : code_) bodies.push_back(kernel.body());
  runner_ = std::make_unique<CpuRunner>(
      plan_for_cpu(model, calls, modules, code_, pool, MemoryReuse::ByLifetime), std::move(bodies),
      pool);
}

Executable::Executable(const Model& model, std::span<const TaskCall> calls,
                       std::span<const Module> modules, Device& device)
    : runner_(std::make_unique<DeviceRunner>(plan_for_device(model, calls, modules),
                                             device_code(kernels_of(modules)), device)) {}

double Executable::time_launches() {
  return dynamic_cast<DeviceRunner&>(*runner_).time_launches();
}

const Arrays& Executable::run(const Arrays& inputs, const AfterCall& after_call) {
  runner_->run(take_inputs(*runner_, inputs), {}, after_call);
  const std::vector<Plan::Port>& ports = runner_->plan().outputs;
  for (size_t i = 0; i < ports.size(); ++i)
    outputs_.insert_or_assign(ports[i].name, runner_->kept_outputs()[i]);
  return outputs_;
}

}  // namespace tilesmith
