#include "oracle/native/testbed.h"

#include <algorithm>
#include <cstdlib>

#include "oracle/native/oclgrind.h"
#include "runtime/gpu/cuda.h"
#include "runtime/gpu/opencl.h"

namespace tilesmith::oracle {
namespace {

template <class Open>
Station station(std::string name, const Open& open) {
  Station opened{.name = std::move(name)};
  try {
    opened.device = open();
  } catch (const MissingDependency& error) {
    opened.missing = error.what();
  }
  return opened;
}

std::vector<Station> cuda_stations(HostBuild host) {
  std::vector<Station> stations;
  stations.push_back({.name = "host run", .device = open_host_device(host)});
  Station gpu = station("GPU", open_cuda_device);
  if (gpu.device) gpu.name = gpu.device->info().name;
  stations.push_back(std::move(gpu));
  return stations;
}

std::vector<Station> opencl_stations() {
  std::vector<Station> stations;
  stations.push_back(station("Oclgrind", open_oclgrind));
  stations.back().is_simulator = true;
  // No kernel comes twice, and PoCL's cache would grow all night.
  setenv("POCL_KERNEL_CACHE", "0", 0);
  try {
    std::vector<std::unique_ptr<Device>> devices = open_opencl_devices();
    const bool has_gpu = devices.front()->info().is_gpu;
    std::ranges::reverse(devices);
    for (auto& device : devices)
      stations.push_back({.name = device->info().name, .device = std::move(device)});
    if (!has_gpu) stations.push_back({.name = "GPU", .missing = "no OpenCL device is a GPU"});
  } catch (const MissingDependency& error) {
    stations.push_back({.name = "OpenCL device", .missing = error.what()});
  }
  return stations;
}

}  // namespace

const Nvrtc& Testbed::nvrtc() {
  return nvrtc_ ? *nvrtc_ : nvrtc_.emplace();
}

std::vector<Station>& Testbed::stations(Target::Kind language) {
  std::vector<Station>& found = stations_[language];
  if (found.empty())
    found = language == Target::Kind::Cuda ? cuda_stations(host_) : opencl_stations();
  return found;
}

}  // namespace tilesmith::oracle
