// Follows a plan on a device.
#pragma once

#include <array>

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

  /// On the caller's CUDA stream, with tensors that are on the device. It waits only where the plan
  /// has to read a value back.
  void run_in_place(std::span<void* const> inputs, std::span<void* const> outputs, void* stream);
  /// The milliseconds that the launches take, on the inputs that were uploaded last.
  double time_launches();

  // The parts of a run. `upload` copies outputs too, if it is given them.
  void upload(std::span<void* const> inputs, std::span<void* const> outputs = {});
  void launch(const AfterCall& after_call = {});
  void download(std::span<void* const> outputs);

 private:
  struct Block {
    DeviceMemory memory;
    int64_t bytes = 0;
  };

  /// A call's sizes, and their copy on the device.
  struct CallSizes {
    std::vector<int64_t> values;
    Block copy;
  };

  void reserve(const Plan::Place& block, int64_t bytes) override;
  void reserve_workspace(int64_t common, int64_t per_worker) override;
  void call(size_t place, std::span<const int64_t> sizes) override;
  void read(const Plan::Place& place, std::span<std::byte> bytes) override;
  void write(size_t block, std::span<const std::byte> bytes) override;
  void swap_blocks(const Plan::Swap& pair) override;
  void wait() override { device_->finish(); }

  void grow(Block& block, int64_t bytes);
  void launch_call(size_t place, std::span<const DeviceLaunch> launches);
  std::span<std::byte> host_bytes(const Plan::Port& port, void* address);
  std::vector<Block>& blocks(Plan::Area area) { return blocks_[static_cast<size_t>(area)]; }

  Device* device_;
  DeviceModule module_;
  std::vector<DeviceCode::Launches> kernels_;
  std::array<std::vector<Block>, static_cast<size_t>(Plan::Area::Sizes)> blocks_;
  Block workspace_;
  std::vector<CallSizes> call_sizes_;
};

}  // namespace tilesmith
