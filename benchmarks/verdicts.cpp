// How `verify` and the loop interpreter agree on generated cases.
//
//   bench-verdicts FIRST COUNT [--plants] [--show]
//
// The cases come from the seeds from FIRST on, and from the fuzz targets for `.tile` files in turn.
// With
// `--plants`, each has one of its target's planted faults. `--show` prints the right ones that are
// `unknown`. It fails if `verify` accepts a kernel whose values are wrong, or rejects one that is
// right.

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/agreement.h"
#include "fuzz/plants/catalog.h"
#include "fuzz/target.h"
#include "fuzz/tiles.h"

namespace tilesmith {
namespace {

using Rows = std::map<std::string, int64_t>;
constexpr std::string_view mistake = "**a mistake**";

/// The row of the table that the case belongs in.
std::string row_for(uint64_t seed, bool plants, bool shows) {
  constexpr std::array targets = {"schedule", "gpu", "schedule", "gpu-blind", "schedule", "space"};
  const std::string_view target = targets[seed % targets.size()];
  Choices choices(seed);
  std::vector<std::string_view> faults;
  for (const fuzz::PlantedFault& fault : fuzz::planted_faults()) {
    if (fault.target() == (target.starts_with("gpu") ? "gpu" : "schedule"))
      faults.push_back(fault.name);
  }
  fuzz::Context context = {.plant = fuzz::find_plant(plants ? choices.pick(faults) : "")};
  const std::string text = fuzz::find_fuzz_target(target).generate(choices, context);
  const std::optional<Case> tile = fuzz::valid_case_in(text);
  const auto agreement = tile ? fuzz::agreement_on(*tile, context) : std::nullopt;
  if (!agreement) return "no kernel | ";

  const auto& [verified, interpreted] = *agreement;
  if (agreement->is_mistake() || (shows && !interpreted && !verified.holds()))
    fmt::print(stderr, "# {} of seed {}, with the plant `{}`: {}\n{}\n",
               to_string(verified.verdict), seed, context.plant.name, verified.message, text);
  return fmt::format("{} | {}{}",
                     !interpreted                     ? "right"
                     : agreement->is_wrong_in_value() ? "wrong in value"
                                                      : "another fault",
                     to_string(verified.verdict), agreement->is_mistake() ? mistake : "");
}

int run(std::span<const std::string_view> arguments) {
  if (arguments.size() < 2) throw InputError("give the first seed and the number of cases");
  const uint64_t first = std::stoull(std::string(arguments[0]));
  Rows rows;
  for (uint64_t seed = first; seed < first + std::stoull(std::string(arguments[1])); ++seed)
    ++rows[row_for(seed, std::ranges::count(arguments, "--plants") > 0,
                   std::ranges::count(arguments, "--show") > 0)];
  fmt::print("| The interpreter | `verify` | Cases |\n|---|---|--:|\n");
  for (const auto& [row, count] : rows) fmt::print("| {} | {} |\n", row, count);
  return std::ranges::any_of(rows, [](const auto& row) { return row.first.ends_with(mistake); })
             ? 1
             : 0;
}

}  // namespace
}  // namespace tilesmith

int main(int argc, char** argv) try {
  return tilesmith::run(std::vector<std::string_view>(argv + 1, argv + argc));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
