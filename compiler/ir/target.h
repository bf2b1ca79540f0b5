// What a program is compiled for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/source.h"

namespace tilesmith {

/// `cpu`, or a kind and a model, as in `cuda:sm_87`.
struct Target {
  enum class Kind : uint8_t { Cpu, Cuda, OpenCl };
  Kind kind = Kind::Cpu;
  std::string model;
  bool operator==(const Target&) const = default;
};

/// Throws InputError.
Target parse_target(std::string_view text, Position position = {});
std::string to_string(const Target& target);

}  // namespace tilesmith
