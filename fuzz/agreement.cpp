#include "fuzz/agreement.h"

#include <set>

#include "fuzz/tiles.h"
#include "oracle/check/answers.h"
#include "oracle/check/compilation.h"
#include "oracle/interpret/interpreter.h"

namespace tilesmith::fuzz {

std::optional<Agreement> agreement_on(const Case& tile, Context& context) {
  constexpr int64_t most_steps = int64_t{1} << 26;
  const std::optional<Kernel> kernel = oracle::compile_case(tile, options_for(context, {})).kernel;
  if (!kernel) return std::nullopt;
  Agreement agreement = {.verified = oracle::verify_kernel(tile, *kernel,
                                                           {.seed = tile.seed.value_or(0),
                                                            .seconds_for_a_witness = 0.05,
                                                            .most_steps = most_steps})};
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
