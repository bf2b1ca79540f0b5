#include "oracle/check/expectations.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/site.h"
#include "ir/sizes.h"
#include "ir/text/print.h"
#include "lower/lower.h"
#include "oracle/check/allocations.h"
#include "oracle/check/answers.h"
#include "support/overloaded.h"
#include "support/text/spelling.h"

namespace tilesmith::oracle {
namespace {

/// Why an expectation is not met, if it is not.
using Complaint = std::optional<std::string>;

std::string refusal_text(const Case& tile, const Compilation& compilation) {
  const std::string what =
      compilation.refused_step ? to_string((*tile.trace)[*compilation.refused_step]) : "lowering";
  return fmt::format("{} is refused: {} [{}]", what, compilation.refusal->reason,
                     compilation.refusal->check);
}

void require_known_check(const std::string& name, Position position) {
  std::vector<Check> known;
  for (const std::span<const Check> checks : {common_checks(), lowering_checks()})
    known.insert(known.end(), checks.begin(), checks.end());
  for (const Schema* schema : schemas())
    known.insert(known.end(), schema->checks.begin(), schema->checks.end());
  if (std::ranges::count(known, name, &Check::name) > 0) return;
  const std::string guess = did_you_mean(name, known, &Check::name);
  throw InputError(fmt::format("unknown check `{}`", name), position,
                   guess.empty() ? "a refusal's message ends with the name of its check" : guess);
}

Complaint check_refused(const Expectation::Refused& expected, const Case& tile,
                        const Compilation& compilation) {
  if (!compilation.refusal) return "expected a refusal, but every step and lowering were accepted";
  if (compilation.refused_step && *compilation.refused_step + 1 < tile.trace->size()) {
    return "expected only the last step to be refused, but " + refusal_text(tile, compilation);
  }
  if (!expected.check.empty() && expected.check != compilation.refusal->check) {
    return fmt::format("expected a refusal by {}, but {}", expected.check,
                       refusal_text(tile, compilation));
  }
  return std::nullopt;
}

Complaint check_values(const Expectation::Values& expected, const Case& tile) {
  const Tensor& tensor = tile.workload[expected.tensor];
  const Arrays inputs = inputs_for(tile, seeded_style(tile));
  Reference reference(tile.workload, inputs);
  for (int64_t offset = 0; offset < expected.values.size(); ++offset) {
    Expected given = *reference.element(tensor.name, offset);
    // Whoever writes 0.0 means either zero.
    if (auto* range = std::get_if<Enclosure>(&given)) range->forget_sign_of_zero();
    if (!allows(given, expected.values, offset)) {
      return fmt::format("expected {} to be {}, but the reference gives {}",
                         element_name(tensor.name, tensor.shape, offset),
                         to_string(expected.values, offset), to_string(given, tensor.type));
    }
  }
  return std::nullopt;
}

Complaint check_size(const Expectation::Size& expected, Position position,
                     const Compilation& compilation) {
  const Schedule& schedule = *compilation.schedule;
  const auto named = schedule.names().find(expected.tensor);
  if (named == schedule.names().end()) {
    throw InputError(fmt::format("`{}` is never defined", expected.tensor), position);
  }
  const auto tensor = match(
      named->second,
      [&](StageId stage) {
        const std::optional<Site> site = find_site(schedule.program(), stage);
        return site ? std::optional(site->stage->tensor) : std::nullopt;
      },
      [](TensorName name) { return std::optional(name); },
      [&](const auto&) -> std::optional<TensorName> {
        throw InputError(fmt::format("`{}` is not a tensor", expected.tensor), position);
      });
  const auto elements = tensor ? elements_in_one_copy(compilation, *tensor) : std::nullopt;
  if (elements.value_or(0) == expected.elements) return std::nullopt;
  return fmt::format("expected {} to be allocated {} elements, but it has {}", expected.tensor,
                     expected.elements, elements ? std::to_string(*elements) : "no storage");
}

Complaint check_one(const Expectation& expectation, const Case& tile,
                    const Compilation& compilation) {
  if (std::holds_alternative<Expectation::Safe>(expectation.what)) return std::nullopt;
  if (const auto* refused = std::get_if<Expectation::Refused>(&expectation.what)) {
    if (!refused->check.empty()) require_known_check(refused->check, expectation.position);
    return check_refused(*refused, tile, compilation);
  }
  if (compilation.refusal) return refusal_text(tile, compilation);
  if (const auto* values = std::get_if<Expectation::Values>(&expectation.what)) {
    return check_values(*values, at_sizes(tile, tile.sizes));
  }
  if (const auto* size = std::get_if<Expectation::Size>(&expectation.what)) {
    return check_size(*size, expectation.position, compilation);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> unmet_expectation(const Case& tile, const Compilation& compilation) {
  const std::vector<Expectation> by_default = {{.what = Expectation::Same{}}};
  for (const Expectation& expectation :
       tile.expectations.empty() ? by_default : tile.expectations) {
    if (Complaint complaint = check_one(expectation, tile, compilation)) {
      return Finding{.kind = Finding::Kind::UnmetExpectation,
                     .blame = "expectation",
                     .message = *std::move(complaint),
                     .position = expectation.position};
    }
  }
  return std::nullopt;
}

}  // namespace tilesmith::oracle
