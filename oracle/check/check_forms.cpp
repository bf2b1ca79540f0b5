#include "oracle/check/check_forms.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/winograd/winograd.h"
#include "ir/sizes.h"
#include "oracle/check/spoiling.h"
#include "oracle/check/tuning_judge.h"
#include "tune/forms.h"

namespace tilesmith {
namespace {

/// A batch of two shows whether one image spoils another.
SizeValues sizes_to_try(const Workload& workload) {
  SizeValues sizes;
  for (const auto& [name, size] : sizes_of(workload))
    sizes.emplace(name, std::clamp<int64_t>(2, size.least(), size.most()));
  return sizes;
}

std::optional<Finding> finding_in(const tune::Space& form, const Workload& guard, const Case& tile,
                                  const CheckOptions& options) {
  const SizeValues sizes = sizes_to_try(tile.workload);
  if (const auto fault =
          oracle::spoiling(at_sizes(tile.workload, sizes), at_sizes(form.workload, sizes),
                           at_sizes(guard, sizes), tile.seed.value_or(0)))
    return Finding{.blame = "winograd",
                   .message = fmt::format("in the form {}, {}", form.name, *fault),
                   .oracle = "reference"};
  for (const Workload* part : {&form.workload, &guard}) {
    const auto finding =
        check({.target = tile.target, .seed = tile.seed, .workload = *part}, options).finding;
    if (!finding) continue;
    return Finding{.kind = finding->kind,
                   .blame = finding->blame,
                   .message = fmt::format("in the {} {}, {}", part == &guard ? "guard of" : "form",
                                          form.name, finding->message)};
  }
  return std::nullopt;
}

}  // namespace

Verdict check_forms(const Case& tile, const CheckOptions& options,
                    const std::function<void(Workload& guard)>& after_guard) {
  Verdict verdict = check(tile, options);
  for (const tune::Space& form : tune::spaces_of(tile.workload, {})) {
    if (verdict.finding || !tune::changes_rounding(form.name)) continue;
    verdict.ran(form.name);
    // The tuner's own test, which sees the outputs and so all that follows the convolution.
    if (options.insists) {
      const auto judges = oracle::reference_judges({}, sizes_to_try(tile.workload));
      if (const auto fault = judges(form.workload, tile.workload)->straying()) {
        verdict.finding = {.blame = form.name, .message = *fault};
        break;
      }
    }
    Workload guard = winograd_guard(tile.workload, *tune::winograd_tile_of(form.name));
    if (after_guard) after_guard(guard);
    verdict.finding = finding_in(form, guard, tile, options);
  }
  return verdict;
}

}  // namespace tilesmith
