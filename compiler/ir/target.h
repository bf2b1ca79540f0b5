// What a program is compiled for.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/source.h"

namespace tilesmith {

/// What one launch may use. The defaults are those of plain `cuda` and `opencl`.
struct GpuLimits {
  int64_t threads = 1024;  ///< In a block.
  /// Along blockIdx.x, .y and .z, then threadIdx.x, .y and .z.
  std::array<int64_t, 6> extents = {INT32_MAX, 65535, 65535, 1024, 1024, 1024};
  int64_t shared_bytes = int64_t{48} * 1024;
  /// Of 32 bits, for `local` tensors. With no limit, large ones go to global memory.
  std::optional<int64_t> registers_a_thread;
  std::optional<int64_t> registers_a_block;
  bool f64 = true;
  /// Whether f16 values can be loaded and stored. They are always computed in f32.
  bool f16 = true;
  bool operator==(const GpuLimits&) const = default;
};

/// `cpu`, or a kind and a model, as in `cuda:sm_87`.
struct Target {
  enum class Kind : uint8_t { Cpu, Cuda, OpenCl };
  Kind kind = Kind::Cpu;
  std::string model;
  GpuLimits limits;  ///< For the model `native`, they have yet to be asked of the device.

  bool is_gpu() const { return kind != Kind::Cpu; }
  bool operator==(const Target&) const = default;
};

inline constexpr std::string_view native_model = "native";
/// The threads that can exchange values by shuffles. Only CUDA has those.
inline constexpr int64_t warp_size = 32;

/// Throws InputError.
Target parse_target(std::string_view text, Position position = {});
std::string to_string(const Target& target);

}  // namespace tilesmith
