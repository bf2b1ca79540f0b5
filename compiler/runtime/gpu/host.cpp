#include "runtime/gpu/host.h"

#include <algorithm>
#include <vector>

#include "ir/array.h"

namespace tilesmith {
namespace {

class HostDevice : public Device {
 public:
  explicit HostDevice(HostBuild build) : build_(build) {}

  const DeviceInfo& info() const override { return info_; }

  DeviceModule build(const std::string& source) override {
    return std::reinterpret_pointer_cast<DeviceModuleTag>(
        std::make_shared<HostModule>(source, build_));
  }

  DeviceMemory allocate(size_t bytes) override {
    const auto array = std::make_shared<Array>(Type::U8, Shape{static_cast<int64_t>(bytes)});
    return {array, reinterpret_cast<DeviceMemoryTag*>(array->bytes().data())};
  }

  void write(const DeviceMemory& to, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(to.get()));
  }

  void read(const DeviceMemory& from, std::span<std::byte> bytes) override {
    std::copy_n(reinterpret_cast<const std::byte*>(from.get()), bytes.size(), bytes.begin());
  }

  void launch(const DeviceModule& module, const std::string& function, const LaunchShape& shape,
              std::span<const DeviceMemory> arguments) override {
    std::vector<void*> pointers(arguments.size());
    std::vector<void*> places(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      pointers[i] = arguments[i].get();
      places[i] = static_cast<void*>(&pointers[i]);
    }
    reinterpret_cast<const HostModule*>(module.get())->launch(function, shape, places.data());
  }

  void finish() override {}

 private:
  HostBuild build_;
  DeviceInfo info_{.name = "the host", .limits = {.shared_bytes = int64_t{256} * 1024}};
};

}  // namespace

std::unique_ptr<Device> open_host_device(HostBuild build) {
  return std::make_unique<HostDevice>(build);
}

}  // namespace tilesmith
