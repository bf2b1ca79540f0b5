#include "fuzz/agreement.h"

#include <set>
#include <utility>

#include "fuzz/tiles.h"
#include "lower/open_sizes.h"
#include "oracle/check/answers.h"
#include "oracle/check/compilation.h"
#include "oracle/interpret/interpreter.h"
#include "oracle/semantics/edge_sizes.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

std::optional<Agreement> agreement_on(const Case& open, Context& context) {
  constexpr int64_t most_steps = int64_t{1} << 26;
  std::optional<Kernel> kernel = oracle::compile_case(open, options_for(context, {})).kernel;
  if (!kernel) return std::nullopt;
  const uint64_t seed = open.seed.value_or(0);
  const SizeValues sizes = Choices(seed).pick(
      oracle::edge_sizes(open.workload, sizes_of(open.workload), {}, {.seed = seed}));
  const Case tile = at_sizes(open, sizes);
  kernel = at_sizes(*std::move(kernel), sizes);
  Agreement agreement = {
      .verified = oracle::verify_kernel(
          tile, *kernel, {.seed = seed, .seconds_for_a_witness = 0.05, .most_steps = most_steps})};
  const Case& shown = agreement.verified.evidence ? *agreement.verified.evidence : tile;
  for (const ValueStyle style :
       std::set{seeded_style(shown), ValueStyle::Whole, ValueStyle::Real, ValueStyle::Extreme}) {
    const Arrays inputs = inputs_for(shown, style);
    const auto execution = oracle::interpret(*kernel, inputs, most_steps);
    if (execution)
      agreement.interpreted = oracle::Answers(shown.workload, inputs).judge(*execution);
    if (agreement.interpreted) break;
  }
  return agreement;
}

}  // namespace tilesmith::fuzz
