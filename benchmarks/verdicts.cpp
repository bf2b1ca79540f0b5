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

#include "fuzz/plants/catalog.h"
#include "fuzz/target.h"
#include "fuzz/tiles.h"
#include "oracle/check/answers.h"
#include "oracle/check/compilation.h"
#include "oracle/equivalence/equivalence.h"
#include "oracle/interpret/interpreter.h"

namespace tilesmith {
namespace {

using Rows = std::map<std::string, int64_t>;
constexpr std::string_view mistake = "**a mistake**";

/// On the basic styles of inputs, and the case's own.
std::optional<oracle::Fault> fault_in(const Case& tile, const Kernel& kernel) {
  for (const ValueStyle style :
       std::set{seeded_style(tile), ValueStyle::Whole, ValueStyle::Real, ValueStyle::Extreme}) {
    const Arrays inputs = inputs_for(tile, style);
    const auto execution = oracle::interpret(kernel, inputs, int64_t{1} << 26);
    if (auto fault =
            execution ? oracle::Answers(tile.workload, inputs).judge(*execution) : std::nullopt)
      return fault;
  }
  return std::nullopt;
}

/// The row of the table that the case belongs in.
std::string row_for(uint64_t seed, bool plants, bool shows) {
  using Judged = oracle::Equivalence::Verdict;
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
  CheckOptions options = fuzz::options_for(context, {});
  options.optimizations.clear();
  options.blames = false;
  const std::optional<Kernel> kernel =
      tile ? oracle::compile_case(*tile, options).kernel : std::nullopt;
  if (!kernel) return "no kernel | ";

  const oracle::Equivalence found = oracle::verify_kernel(
      *tile, *kernel, {.seed = seed, .seconds_for_a_witness = 0.05, .most_steps = 1 << 26});
  const std::optional<oracle::Fault> finding = fault_in(found.evidence.value_or(*tile), *kernel);
  const bool is_wrong = finding && finding->kind == Finding::Kind::WrongValue;
  const bool is_mistake = found.holds() ? is_wrong : found.verdict == Judged::Different && !finding;
  if (is_mistake || (shows && !finding && !found.holds()))
    fmt::print(stderr, "# {} of seed {}, with the plant `{}`: {}\n{}\n", to_string(found.verdict),
               seed, context.plant.name, found.message, text);
  return fmt::format("{} | {}{}",
                     !finding   ? "right"
                     : is_wrong ? "wrong in value"
                                : "another fault",
                     to_string(found.verdict), is_mistake ? mistake : "");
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
