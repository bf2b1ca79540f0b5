#include "support/machine/cpu.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/machine/available_cpus.h"

namespace tilesmith {
namespace {

/// The levels of the x86-64 psABI, from 1 up.
constexpr std::array<std::string_view, 4> x86_levels = {"x86-64", "x86-64-v2", "x86-64-v3",
                                                        "x86-64-v4"};
constexpr size_t in_no_level = x86_levels.size() + 1;

struct X86Feature {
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

constexpr auto x86_features = std::to_array<X86Feature>({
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
    FEATURE("avx512fp16", in_no_level),
    FEATURE("avxvnni", in_no_level),
});
#undef FEATURE

std::vector<std::string> lacking_here(const Cpu& cpu) {
  std::vector<std::string> lacking = cpu.features;
  std::erase_if(lacking, [](const std::string& feature) { return native_cpu().has(feature); });
  return lacking;
}

/// The highest that `cpu_named` knows.
std::string_view native_level() {
  std::string_view highest = to_string(host_architecture);
  for (const std::string_view level : x86_levels) {
    const Cpu cpu = cpu_named(level);
    if (cpu.architecture == host_architecture && lacking_here(cpu).empty()) highest = level;
  }
  return highest;
}

}  // namespace

std::string_view to_string(Architecture architecture) {
  return architecture == Architecture::X86 ? x86_levels[0] : "aarch64";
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
    for (const X86Feature& feature : x86_features) {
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
  names.insert(names.end(), x86_levels.begin(), x86_levels.end());
  names.emplace_back(to_string(Architecture::AArch64));
  return names;
}

Cpu cpu_named(std::string_view name) {
  if (name == native_cpu_name) return native_cpu();
  if (name == to_string(Architecture::AArch64))
    return {.name = std::string(name), .architecture = Architecture::AArch64};
  const size_t level = std::ranges::find(x86_levels, name) - x86_levels.begin() + 1;
  if (level == in_no_level) {
    throw InputError(
        fmt::format("unknown CPU `{}`: expected {}", name, fmt::join(cpu_names(), ", ")));
  }
  Cpu cpu = {.name = std::string(name), .architecture = Architecture::X86};
  for (const X86Feature& feature : x86_features) {
    if (feature.level <= level) cpu.features.emplace_back(feature.name);
  }
  return cpu;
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
