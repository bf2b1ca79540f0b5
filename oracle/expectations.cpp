#include "oracle/expectations.h"

#include <fmt/core.h>

#include "ir/print.h"
#include "oracle/allocations.h"
#include "oracle/answers.h"
#include "support/overloaded.h"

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

std::optional<TensorName> written_by(const std::vector<Node>& body, StageId id) {
  for (const Node& node : body) {
    if (const auto* loop = std::get_if<Loop>(&node)) {
      if (const auto tensor = written_by(loop->body, id)) return tensor;
    } else if (std::get<Stage>(node).id == id) {
      return std::get<Stage>(node).tensor;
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
      named->second, [&](StageId stage) { return written_by(schedule.program().body, stage); },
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
    return check_refused(*refused, tile, compilation);
  }
  if (compilation.refusal) return refusal_text(tile, compilation);
  if (const auto* values = std::get_if<Expectation::Values>(&expectation.what)) {
    return check_values(*values, tile);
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
