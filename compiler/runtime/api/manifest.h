// What an exported library knows of its model. Each library carries the runtime that reads its
// manifest, so this may change freely: only tilesmith.h is fixed.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/gpu/cuda.h"
#include "runtime/gpu/device_code.h"
#include "runtime/plan.h"
#include "support/cpu.h"

namespace tilesmith {

struct Manifest {
  /// A part of the library's weights.
  struct Extent {
    int64_t offset = 0;
    int64_t bytes = 0;
  };
  struct Sample {
    std::optional<size_t> pinned;  ///< Among the constants.
    uint64_t seed = 0;
  };

  struct Gpu {
    Target::Kind kind = Target::Kind::Cuda;
    DeviceCode code;
    CudaImages images;  ///< For CUDA, in the place of the code's source.
  };

  std::string target;
  Cpu cpu;
  Plan plan;
  std::vector<Extent> constants;  ///< They stand for the plan's, which are not serialized.
  std::vector<Sample> samples;    ///< One for each input.
  size_t kernels = 0;             ///< Those in native code.
  std::optional<Gpu> gpu;
};

// For support/serialize.h. Structured bindings name every member, so a new one does not compile
// until it is listed here.
inline auto members(Cpu& cpu) {
  auto& [a, b, c, d] = cpu;
  return std::tie(a, b, c, d);
}
inline auto members(Plan::Port& port) {
  auto& [a, b, c] = port;
  return std::tie(a, b, c);
}
inline auto members(Plan::Call& call) {
  auto& [a, b] = call;
  return std::tie(a, b);
}
inline auto members(Plan& plan) {
  auto& [a, b, constants, c, d, e, f] = plan;
  return std::tie(a, b, c, d, e, f);
}
inline auto members(Manifest::Sample& sample) {
  auto& [a, b] = sample;
  return std::tie(a, b);
}
inline auto members(DeviceLaunch& launch) {
  auto& [a, b, c] = launch;
  return std::tie(a, b, c);
}
inline auto members(DeviceNeeds& needs) {
  auto& [a, b, c, d] = needs;
  return std::tie(a, b, c, d);
}
inline auto members(DeviceCode::Launches& launches) {
  auto& [a, b] = launches;
  return std::tie(a, b);
}
inline auto members(DeviceCode& code) {
  auto& [a, b, c] = code;
  return std::tie(a, b, c);
}
inline auto members(CudaImages& images) {
  auto& [a, b, c] = images;
  return std::tie(a, b, c);
}
inline auto members(Manifest::Gpu& gpu) {
  auto& [a, b, c] = gpu;
  return std::tie(a, b, c);
}
inline auto members(Manifest& manifest) {
  auto& [a, b, c, d, e, f, g] = manifest;
  return std::tie(a, b, c, d, e, f, g);
}

}  // namespace tilesmith
