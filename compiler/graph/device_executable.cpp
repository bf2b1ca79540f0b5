#include "graph/device_executable.h"

namespace tilesmith {

DeviceExecutable::DeviceExecutable(const Model& model, std::span<const TaskCall> calls,
                                   std::span<const Kernel> kernels, Device& device)
    : device_(&device) {
  std::map<TensorName, DeviceMemory> placed;
  const auto memory_of = [&](TensorName name) {
    DeviceMemory& memory = placed[name];
    if (memory) return memory;
    const Tensor& tensor = model.workload[name];
    memory = device.allocate(element_count(tensor.shape) * size_of(tensor.type));
    if (tensor.role == Role::Const) device.write(memory, tensor.values->bytes());
    return memory;
  };
  for (const auto& [name, tensor] : model.inputs) inputs_[name] = memory_of(tensor);
  for (const auto& [name, tensor] : model.outputs) {
    results_[name] = memory_of(tensor);
    outputs_.try_emplace(name, model.workload[tensor].type, model.workload[tensor].shape);
  }
  if (kernels.empty()) return;

  GpuSource source(kernels[0].target.kind);
  std::vector<GpuFunctions> functions;
  int64_t workspace_bytes = 0;
  for (const Kernel& kernel : kernels) {
    require_fit(kernel, device.info());
    functions.push_back(source.add(kernel));
    workspace_bytes = std::max(workspace_bytes, kernel.workspace.common);
  }
  module_ = device.build(source.text());
  const DeviceMemory workspace = device.allocate(workspace_bytes);

  for (const auto& [task, arguments] : calls) {
    Call call{.functions = functions[task].body};
    for (const Buffer& parameter : kernels[task].parameters) {
      call.memory.push_back(
          parameter.role == Role::Let
              ? device.allocate(element_count(parameter.shape) * size_of(parameter.type))
              : memory_of(arguments.at(parameter.name.str())));
    }
    call.memory.push_back(workspace);
    launch_all(device, module_, functions[task].setup, call.memory);
    calls_.push_back(std::move(call));
  }
  device.finish();
}

const Arrays& DeviceExecutable::run(const Arrays& inputs,
                                    const std::function<void(size_t)>& after_call) {
  for (const auto& [name, memory] : inputs_) device_->write(memory, inputs.at(name).bytes());
  for (size_t place = 0; place < calls_.size(); ++place) {
    launch_all(*device_, module_, calls_[place].functions, calls_[place].memory);
    if (!after_call) continue;
    device_->finish();
    after_call(place);
  }
  for (const auto& [name, memory] : results_) device_->read(memory, outputs_.at(name).bytes());
  return outputs_;
}

}  // namespace tilesmith
