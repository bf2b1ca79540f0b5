#include "oracle/check/large_case.h"

#include "oracle/check/blame.h"
#include "oracle/equivalence/equivalence.h"
#include "support/choices.h"

namespace tilesmith::oracle {

bool verify_large_case(const Case& tile, const SizeValues& sizes, const Compilation& compilation,
                       const CheckOptions& options, Verdict& verdict) {
  const std::string oracle = "fingerprints";
  const auto verify = [&](const Kernel& kernel, double seconds_for_a_witness) {
    if (options.on_activity) options.on_activity(oracle);
    // The keys follow from the case, so that a finding replays.
    return verify_kernel(tile, kernel,
                         {.seed = mix(0, tile.seed.value_or(0)),
                          .threads = options.threads,
                          .seconds_for_a_witness = seconds_for_a_witness,
                          .most_steps = options.fingerprint_limit,
                          .sizes = sizes});
  };
  Equivalence found;
  try {
    found = verify(*compilation.kernel, options.seconds_for_a_witness);
  } catch (const MissingDependency& error) {
    found = {Equivalence::Verdict::Unknown, error.what()};
  }
  if (found.verdict == Equivalence::Verdict::Unknown) {
    verdict.skip(oracle, found.message);
    return false;
  }
  verdict.ran(oracle);
  if (found.holds()) return true;

  const Judge judge = [&](const Kernel& kernel) {
    const Equivalence earlier = verify(kernel, 0);
    return earlier.holds() || !earlier.is_followed
               ? std::nullopt
               : std::optional(Fault{found.kind, found.message});
  };
  if (options.blames) verdict.finding = last_culprit(tile, compilation, judge);
  if (!verdict.finding)
    verdict.finding = {.kind = found.kind, .blame = "compiler", .message = found.message};
  verdict.finding->oracle = oracle;
  return false;
}

}  // namespace tilesmith::oracle
