#include "runtime/gpu/device_runner.h"

namespace tilesmith {

DeviceRunner::DeviceRunner(const Plan& plan, const DeviceCode& code, Device& device)
    : device_(&device) {
  require_fit(code.needs, device.info());
  if (!code.kernels.empty()) module_ = device.build(code.source);
  inputs_ = allocate(plan.inputs);
  outputs_ = allocate(plan.outputs);
  std::vector<DeviceMemory> constants(plan.constants.size());
  for (const int64_t bytes : plan.scratch) scratch_.push_back(device.allocate(bytes));
  const DeviceMemory workspace = device.allocate(plan.workspace);

  const auto memory_at = [&](const Plan::Place& place) {
    invariant(place.area != Plan::Area::Unused && place.offset == 0,
              "the plan is not for a device");
    if (place.area == Plan::Area::Input) return inputs_[place.index].memory;
    if (place.area == Plan::Area::Output) return outputs_[place.index].memory;
    if (place.area == Plan::Area::Scratch) return scratch_[place.index];
    DeviceMemory& memory = constants[place.index];
    if (!memory) {
      const std::span<const std::byte> values = plan.constants[place.index].bytes();
      memory = device.allocate(values.size());
      device.write(memory, values);
    }
    return memory;
  };
  for (const auto& [kernel, arguments, only_if, check] : plan.calls) {
    Call call = {.launches = code.kernels[kernel].body, .only_if = only_if, .check = check};
    for (const Plan::Place& place : arguments) call.memory.push_back(memory_at(place));
    call.memory.push_back(workspace);
    launch_all(device, module_, code.kernels[kernel].setup, call.memory);
    calls_.push_back(std::move(call));
  }
  device.finish();
}

DeviceRunner::~DeviceRunner() {
  device_->attach();
}

std::vector<DeviceRunner::Port> DeviceRunner::allocate(std::span<const Plan::Port> ports) {
  std::vector<Port> allocated;
  for (const Plan::Port& port : ports)
    allocated.emplace_back(device_->allocate(port.bytes()), port.bytes());
  return allocated;
}

void DeviceRunner::run(std::span<void* const> inputs, std::span<void* const> outputs,
                       const AfterCall& after_call) {
  device_->attach();
  upload(inputs);
  launch(after_call);
  download(outputs);
}

void DeviceRunner::upload(std::span<void* const> inputs, std::span<void* const> outputs) {
  const auto write = [&](std::span<const Port> ports, std::span<void* const> from) {
    for (size_t i = 0; i < from.size(); ++i)
      device_->write(ports[i].memory, {static_cast<std::byte*>(from[i]), ports[i].bytes});
  };
  write(inputs_, inputs);
  write(outputs_, outputs);
}

void DeviceRunner::launch(const AfterCall& after_call) {
  for (size_t place = 0; place < calls_.size(); ++place) {
    const auto& [launches, memory, condition, check] = calls_[place];
    if (!condition || value_at<bool>(condition->flag) == condition->wanted)
      launch_all(*device_, module_, launches, memory);
    if (check) check->range.require(value_at<uint64_t>(check->farthest));
    if (!after_call) continue;
    device_->finish();
    after_call(place);
  }
}

void DeviceRunner::download(std::span<void* const> outputs) {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    device_->read(outputs_[i].memory, {static_cast<std::byte*>(outputs[i]), outputs_[i].bytes});
  }
}

}  // namespace tilesmith
