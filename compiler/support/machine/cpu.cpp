#include "support/machine/cpu.h"

#include <fmt/format.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>

#include "support/error.h"

namespace tilesmith {
namespace {

/// The levels of the x86-64 psABI, from 1 up.
constexpr std::array<std::string_view, 4> x86_levels = {"x86-64", "x86-64-v2", "x86-64-v3",
                                                        "x86-64-v4"};
constexpr size_t in_no_level = x86_levels.size() + 1;

struct CpuidWord {
  unsigned leaf;
  unsigned subleaf;
  size_t index;  ///< Among eax, ebx, ecx and edx.
};

constexpr CpuidWord ecx_1 = {1, 0, 2};
constexpr CpuidWord ebx_7 = {7, 0, 1};
constexpr CpuidWord ecx_7 = {7, 0, 2};
constexpr CpuidWord edx_7 = {7, 0, 3};
constexpr CpuidWord eax_7_1 = {7, 1, 0};
constexpr CpuidWord ecx_extended = {0x80000001, 0, 2};

// The bits of XCR0 by which the operating system promises to save these registers.
constexpr unsigned ymm = 0x06;
constexpr unsigned zmm = 0xe6;

struct X86Feature {
  std::string_view name;
  size_t level;
  CpuidWord word;
  unsigned bit;
  unsigned registers = 0;
};

constexpr auto x86_features = std::to_array<X86Feature>({
    {"sse3", 2, ecx_1, 0},
    {"ssse3", 2, ecx_1, 9},
    {"sse4.1", 2, ecx_1, 19},
    {"sse4.2", 2, ecx_1, 20},
    {"popcnt", 2, ecx_1, 23},
    {"avx", 3, ecx_1, 28, ymm},
    {"avx2", 3, ebx_7, 5, ymm},
    {"fma", 3, ecx_1, 12, ymm},
    {"f16c", 3, ecx_1, 29, ymm},
    {"bmi", 3, ebx_7, 3},
    {"bmi2", 3, ebx_7, 8},
    {"lzcnt", 3, ecx_extended, 5},
    {"movbe", 3, ecx_1, 22},
    {"avx512f", 4, ebx_7, 16, zmm},
    {"avx512bw", 4, ebx_7, 30, zmm},
    {"avx512cd", 4, ebx_7, 28, zmm},
    {"avx512dq", 4, ebx_7, 17, zmm},
    {"avx512vl", 4, ebx_7, 31, zmm},
    {"avx512vbmi", in_no_level, ecx_7, 1, zmm},
    {"avx512vnni", in_no_level, ecx_7, 11, zmm},
    {"avx512fp16", in_no_level, edx_7, 23, zmm},
    {"avxvnni", in_no_level, eax_7_1, 4, ymm},
});

#ifdef __x86_64__
bool cpuid_bit(const CpuidWord& word, unsigned bit) {
  std::array<unsigned, 4> words{};
  __get_cpuid_count(word.leaf, word.subleaf, words.data(), &words[1], &words[2], &words[3]);
  return ((words[word.index] >> bit) & 1U) != 0;
}

bool is_usable(const X86Feature& feature) {
  constexpr unsigned has_xgetbv = 27;
  unsigned saved = 0;
  if (cpuid_bit(ecx_1, has_xgetbv)) asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  return cpuid_bit(feature.word, feature.bit) && (saved & feature.registers) == feature.registers;
}
#else
bool is_usable(const X86Feature& /*feature*/) {
  return false;
}
#endif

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
      if (is_usable(feature)) cpu.features.emplace_back(feature.name);
    }
    if (const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) cpu.cache_bytes = bytes;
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
