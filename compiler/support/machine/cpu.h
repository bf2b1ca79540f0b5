// The CPUs that code is compiled for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilesmith {

enum class Architecture : uint8_t { X86, AArch64 };

#ifdef __x86_64__
inline constexpr Architecture host_architecture = Architecture::X86;
#else
inline constexpr Architecture host_architecture = Architecture::AArch64;
#endif

/// `x86-64` or `aarch64`.
std::string_view to_string(Architecture architecture);
std::string_view triple_of(Architecture architecture);

inline constexpr int64_t usual_cache_bytes = int64_t{512} << 10;
inline constexpr int usual_cores = 8;

struct Cpu {
  std::string name;
  Architecture architecture = host_architecture;
  /// What code may use beyond the architecture's baseline, by LLVM's names. Only features that
  /// `require_cpu` can test for are ever listed.
  std::vector<std::string> features;
  /// Of the second level, which a core has to itself. It only guides schedules.
  int64_t cache_bytes = usual_cache_bytes;
  /// That will share the work. It too only guides schedules.
  int cores = usual_cores;

  bool has(std::string_view feature) const;
  bool operator==(const Cpu&) const = default;
};

inline constexpr std::string_view native_cpu_name = "native";

const Cpu& native_cpu();
std::vector<std::string> cpu_names();
/// Throws InputError.
Cpu cpu_named(std::string_view name);

/// Throws MissingDependency, which names the instructions, unless this machine has all of `cpu`'s.
void require_cpu(const Cpu& cpu);

}  // namespace tilesmith
