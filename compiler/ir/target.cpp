#include "ir/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/error.h"

namespace tilesmith {
namespace {

constexpr std::array<std::string_view, 3> kind_names = {"cpu", "cuda", "opencl"};

}  // namespace

Target parse_target(std::string_view text, Position position) {
  const size_t colon = text.find(':');
  const auto* found = std::ranges::find(kind_names, text.substr(0, colon));
  const bool has_model = colon != std::string_view::npos;
  if (found == kind_names.end() || (has_model && (*found == "cpu" || colon + 1 == text.size()))) {
    throw InputError(fmt::format("unknown target `{}`: expected cpu, cuda or opencl", text),
                     position);
  }
  return {.kind = static_cast<Target::Kind>(found - kind_names.begin()),
          .model = std::string(has_model ? text.substr(colon + 1) : "")};
}

std::string to_string(const Target& target) {
  return fmt::format("{}{}{}", kind_names[static_cast<size_t>(target.kind)],
                     target.model.empty() ? "" : ":", target.model);
}

}  // namespace tilesmith
