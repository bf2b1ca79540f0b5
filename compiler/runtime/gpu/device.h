// Something that builds and runs GPU source text.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "ir/target.h"
#include "support/error.h"
#include "support/seconds.h"

namespace tilesmith {

/// A kernel went wrong on a device. A driver may refuse all later work of the process.
class DeviceFault : public InternalError {
 public:
  using InternalError::InternalError;
};

/// A kernel asks for more than the device has. Another kernel may well run.
class UnfitKernel : public MissingDependency {
 public:
  using MissingDependency::MissingDependency;
};

struct DeviceInfo {
  std::string name;
  GpuLimits limits;
  bool is_gpu = false;  ///< Or else a CPU or a simulator stands in for one.
  /// Whether `/` and `sqrt` of f32 are correctly rounded.
  bool rounds_division = true;
  bool keeps_subnormals = true;
};

struct LaunchShape {
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  unsigned dynamic_shared_bytes = 0;
};

/// Handles keep their device's state alive, and free what they hold.
using DeviceMemory = std::shared_ptr<struct DeviceMemoryTag>;
using DeviceModule = std::shared_ptr<struct DeviceModuleTag>;

/// A call that fails throws MissingDependency if the device lacks the memory or the means, and
/// otherwise InternalError.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  /// Lets the calling thread use the device, and free its memory, if another thread opened it. The
  /// next call reports a failure.
  virtual void attach() noexcept {}
  virtual DeviceModule build(const std::string& source) = 0;
  /// Aligned for any vector.
  virtual DeviceMemory allocate(size_t bytes) = 0;
  virtual void write(const DeviceMemory& to, std::span<const std::byte> bytes) = 0;
  /// Waits for the launches so far, as `finish` does.
  virtual void read(const DeviceMemory& from, std::span<std::byte> bytes) = 0;
  virtual void launch(const DeviceModule& module, const std::string& function,
                      const LaunchShape& shape, std::span<const DeviceMemory> arguments) = 0;
  virtual void finish() = 0;

  /// The milliseconds that the launches of `work` take, by the device's own clock if it has one.
  virtual double time(const std::function<void()>& work) {
    return milliseconds_of([&] {
      work();
      finish();
    });
  }

  /// Later work goes to the caller's CUDA stream, or for null to the default one. It comes after
  /// all earlier work.
  virtual void use_stream(void* /*stream*/) {}
  /// The caller's own CUDA memory.
  virtual DeviceMemory borrow(void* /*address*/) { internal_error("the device is not CUDA's"); }
};

}  // namespace tilesmith
