// n = sample_categorical([0, 16, 64], [0.5, 0.25, 0.25], decision=1)
//
// One of the candidates. The decision is its place in the list. Without one it is drawn, in
// proportion to the weights if there are any, and the trace records it.

#include <algorithm>
#include <cmath>

#include "schedule/primitive.h"
#include "support/choices.h"

namespace tilesmith::primitives {
namespace {

constexpr Check sample_categorical_candidates{"sample_categorical.candidates"};
constexpr Check sample_categorical_decision{"sample_categorical.decision"};

Outcome apply_sample_categorical(Edit& edit, const Arguments& arguments) {
  const auto& candidates = arguments.get<std::vector<int64_t>>(0);
  const auto* given = arguments.find<std::vector<double>>(1);
  const std::vector<double> weights =
      given != nullptr ? *given : std::vector<double>(candidates.size(), 1);
  const auto is_weight = [](double weight) { return std::isfinite(weight) && weight >= 0; };
  if (candidates.empty() || weights.size() != candidates.size() ||
      !std::ranges::all_of(weights, is_weight) || std::ranges::max(weights) == 0) {
    return refuse(
        sample_categorical_candidates,
        "it needs candidates, each with a weight that is not negative, and some weight above 0");
  }

  if (const auto* decided = arguments.find<int64_t>(2)) {
    if (*decided < 0 || *decided >= std::ssize(candidates)) {
      return refuse(sample_categorical_decision,
                    fmt::format("there is no candidate {} among {}", *decided, candidates.size()));
    }
    return Results{candidates[*decided]};
  }
  const double heaviest = std::ranges::max(weights);
  std::vector<unsigned> tickets(weights.size());
  std::ranges::transform(weights, tickets.begin(), [&](double weight) {
    return static_cast<unsigned>(weight / heaviest * 1e6);
  });
  const size_t drawn = Choices(edit.seed()).weighted(tickets);
  edit.decision = {.value = static_cast<int64_t>(drawn)};
  return Results{candidates[drawn]};
}

}  // namespace

Primitive sample_categorical() {
  using enum Parameter::Kind;
  return {{.name = "sample_categorical",
           .parameters = {{"candidates", Integers},
                          {"probs", Numbers, true},
                          {"decision", Integer, true}},
           .checks = {sample_categorical_candidates, sample_categorical_decision},
           .changes_program = false},
          Primitive::Gives::Integers,
          apply_sample_categorical};
}

}  // namespace tilesmith::primitives
