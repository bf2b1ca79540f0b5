#include "support/machine/cpu.h"

#include <fmt/format.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "support/error.h"
#include "support/machine/available_cpus.h"

namespace tilesmith {
namespace {

/// The levels of the x86-64 psABI, from 1 up.
constexpr std::array<std::string_view, 4> x86_levels = {"x86-64", "x86-64-v2", "x86-64-v3",
                                                        "x86-64-v4"};
constexpr size_t in_no_level = x86_levels.size() + 1;

struct CpuFeature {
  std::string_view name;
  size_t level;
  bool (*is_usable)();
};

// The builtin takes only literals. It also asks whether the system saves the feature's registers.
#ifdef __x86_64__
#define FEATURE(name, level) \
  {name, level, [] { return __builtin_cpu_init(), __builtin_cpu_supports(name); }}
#else
#define FEATURE(name, level) {name, level, [] { return false; }}
#endif

constexpr auto x86_features = std::to_array<CpuFeature>({
    FEATURE("sse3", 2),
    FEATURE("ssse3", 2),
    FEATURE("sse4.1", 2),
    FEATURE("sse4.2", 2),
    FEATURE("popcnt", 2),
    FEATURE("avx", 3),
    FEATURE("avx2", 3),
    FEATURE("fma", 3),
    FEATURE("f16c", 3),
    FEATURE("bmi", 3),
    FEATURE("bmi2", 3),
    FEATURE("lzcnt", 3),
    FEATURE("movbe", 3),
    FEATURE("avx512f", 4),
    FEATURE("avx512bw", 4),
    FEATURE("avx512cd", 4),
    FEATURE("avx512dq", 4),
    FEATURE("avx512vl", 4),
    FEATURE("avx512vbmi", in_no_level),
    FEATURE("avx512vnni", in_no_level),
    FEATURE("avx512bf16", in_no_level),
    FEATURE("avx512fp16", in_no_level),
    FEATURE("avxvnni", in_no_level),
});
#undef FEATURE

/// The baseline, and the versions of Armv8-A that made each of the features below compulsory.
constexpr std::array<std::string_view, 3> arm_levels = {"aarch64", "aarch64-v8.4", "aarch64-v8.6"};

template <unsigned long Word, int Bit>
bool has_arm_capability() {
  return host_architecture == Architecture::AArch64 && (getauxval(Word) >> Bit) % 2 == 1;
}

// Linux's HWCAP_ASIMDDP and HWCAP2_I8MM, which the headers of other architectures lack.
constexpr auto arm_features = std::to_array<CpuFeature>({
    {"dotprod", 2, has_arm_capability<AT_HWCAP, 20>},
    {"i8mm", 3, has_arm_capability<AT_HWCAP2, 13>},
});

struct CpuFamily {
  Architecture architecture;
  std::span<const std::string_view> levels;
  std::span<const CpuFeature> features;
};

/// By architecture.
constexpr auto cpu_families = std::to_array<CpuFamily>({
    {Architecture::X86, x86_levels, x86_features},
    {Architecture::AArch64, arm_levels, arm_features},
});

const CpuFamily& family_of(Architecture architecture) {
  return cpu_families[static_cast<size_t>(architecture)];
}

std::vector<std::string> lacking_here(const Cpu& cpu) {
  std::vector<std::string> lacking = cpu.features;
  std::erase_if(lacking, [](const std::string& feature) { return native_cpu().has(feature); });
  return lacking;
}

/// The highest that `cpu_named` knows.
std::string_view native_level() {
  std::string_view highest = to_string(host_architecture);
  for (const std::string_view level : family_of(host_architecture).levels) {
    if (lacking_here(cpu_named(level)).empty()) highest = level;
  }
  return highest;
}

}  // namespace

std::string_view to_string(Architecture architecture) {
  return family_of(architecture).levels[0];
}

std::string_view triple_of(Architecture architecture) {
  return architecture == Architecture::X86 ? "x86_64-pc-linux-gnu" : "aarch64-unknown-linux-gnu";
}

bool Cpu::has(std::string_view feature) const {
  return std::ranges::count(features, feature) > 0;
}

const Cpu& native_cpu() {
  static const Cpu native = [] {
    Cpu cpu = {.name = std::string(native_cpu_name)};
    for (const CpuFeature& feature : family_of(host_architecture).features) {
      if (feature.is_usable()) cpu.features.emplace_back(feature.name);
    }
    if (const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) cpu.cache_bytes = bytes;
    cpu.cores = available_cpus();
    return cpu;
  }();
  return native;
}

std::vector<std::string> cpu_names() {
  std::vector<std::string> names = {std::string(native_cpu_name)};
  for (const CpuFamily& family : cpu_families)
    names.insert(names.end(), family.levels.begin(), family.levels.end());
  return names;
}

Cpu cpu_named(std::string_view name) {
  if (name == native_cpu_name) return native_cpu();
  for (const auto& [architecture, levels, features] : cpu_families) {
    const size_t level = std::ranges::find(levels, name) - levels.begin() + 1;
    if (level > levels.size()) continue;
    Cpu cpu = {.name = std::string(name), .architecture = architecture};
    for (const CpuFeature& feature : features) {
      if (feature.level <= level) cpu.features.emplace_back(feature.name);
    }
    return cpu;
  }
  throw InputError(
      fmt::format("unknown CPU `{}`: expected {}", name, fmt::join(cpu_names(), ", ")));
}

void require_cpu(const Cpu& cpu) {
  if (cpu.architecture != host_architecture) {
    throw MissingDependency(
        fmt::format("the code is for {}, and this machine is {}. Compile it with --cpu {}",
                    to_string(cpu.architecture), to_string(host_architecture), native_level()));
  }
  if (const auto lacking = lacking_here(cpu); !lacking.empty()) {
    throw MissingDependency(
        fmt::format("the code needs instructions that this CPU lacks: {}. Compile it with --cpu {}",
                    fmt::join(lacking, ", "), native_level()));
  }
}

}  // namespace tilesmith
