#include "ir/target.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"

namespace tilesmith {
namespace {

constexpr std::array<std::string_view, 3> kind_names = {"cpu", "cuda", "opencl"};

struct NamedGpu {
  Target::Kind kind;
  std::string_view model;
  GpuLimits limits;
};

constexpr NamedGpu nvidia(std::string_view model, int64_t shared_kib) {
  GpuLimits limits{
      .shared_bytes = shared_kib * 1024, .registers_a_thread = 255, .registers_a_block = 65536};
  limits.extents.back() = 64;
  return {Target::Kind::Cuda, model, limits};
}

constexpr std::array named_gpus = {
    nvidia("sm_70", 96),
    nvidia("sm_72", 96),
    nvidia("sm_75", 64),
    nvidia("sm_80", 163),
    nvidia("sm_86", 99),
    nvidia("sm_87", 163),
    nvidia("sm_88", 99),
    nvidia("sm_89", 99),
    nvidia("sm_90", 227),
    nvidia("sm_100", 227),
    nvidia("sm_103", 227),
    nvidia("sm_110", 227),
    nvidia("sm_120", 99),
    nvidia("sm_121", 99),
    // What the generations of Mali have in common.
    NamedGpu{Target::Kind::OpenCl,
             "mali",
             {.threads = 256,
              .extents = {INT32_MAX, 65535, 65535, 256, 256, 256},
              .shared_bytes = int64_t{32} * 1024,
              .registers_a_thread = 64,
              .f64 = false}},
};

GpuLimits limits_of(const Target& target, Position position) {
  if (target.model.empty() || target.model == native_model) return {};
  std::string known;
  for (const auto& [kind, model, limits] : named_gpus) {
    if (kind != target.kind) continue;
    if (model == target.model) return limits;
    known.append(model).append(", ");
  }
  throw InputError(fmt::format("unknown target `{}`: the models are {}and {}", to_string(target),
                               known, native_model),
                   position);
}

}  // namespace

Target parse_target(std::string_view text, Position position) {
  const size_t colon = text.find(':');
  const auto* found = std::ranges::find(kind_names, text.substr(0, colon));
  const bool has_model = colon != std::string_view::npos;
  if (found == kind_names.end() || (has_model && (*found == "cpu" || colon + 1 == text.size()))) {
    throw InputError(fmt::format("unknown target `{}`: expected cpu, cuda or opencl", text),
                     position);
  }
  Target target{.kind = static_cast<Target::Kind>(found - kind_names.begin()),
                .model = std::string(has_model ? text.substr(colon + 1) : "")};
  target.limits = limits_of(target, position);
  return target;
}

std::string to_string(const Target& target) {
  return fmt::format("{}{}{}", kind_names[static_cast<size_t>(target.kind)],
                     target.model.empty() ? "" : ":", target.model);
}

}  // namespace tilesmith
