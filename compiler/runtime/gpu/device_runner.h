// Follows a plan on a device.
#pragma once

#include "runtime/gpu/device_code.h"
#include "runtime/plan_runner.h"

namespace tilesmith {

/// Tensors stay on the device between calls. Only inputs and outputs are copied.
class DeviceRunner final : public PlanRunner {
 public:
  /// Builds the code, copies the constants and runs each call's `setup`. Each place in the plan is
  /// a whole block. `device` outlives this.
  DeviceRunner(const Plan& plan, const DeviceCode& code, Device& device);
  ~DeviceRunner() override;

  void run(std::span<void* const> inputs, std::span<void* const> outputs,
           const AfterCall& after_call) override;

  // The parts of a run. `upload` copies outputs too, if it is given them.
  void upload(std::span<void* const> inputs, std::span<void* const> outputs = {});
  void launch(const AfterCall& after_call = {});
  void download(std::span<void* const> outputs);

 private:
  struct Port {
    DeviceMemory memory;
    size_t bytes;
  };
  struct Call {
    std::vector<DeviceLaunch> launches;
    std::vector<DeviceMemory> memory;
    std::optional<Plan::Condition> only_if;
    std::optional<Plan::Check> check;
  };

  /// It waits for the launches so far.
  template <class T>
  T value_at(const Plan::Place& in_scratch) {
    T value = {};
    device_->read(scratch_[in_scratch.index], std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  std::vector<Port> allocate(std::span<const Plan::Port> ports);

  Device* device_;
  DeviceModule module_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<DeviceMemory> scratch_;
  std::vector<Call> calls_;
};

}  // namespace tilesmith
