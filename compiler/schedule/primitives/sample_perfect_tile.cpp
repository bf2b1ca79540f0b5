// f0, f1 = sample_perfect_tile(i, 2, decision=[4, 16])
//
// Factors whose product is the loop's extent. Without a decision one is drawn, with its last factor
// at most `max_innermost_factor`, and the trace records it.

#include <fmt/format.h>

#include <algorithm>

#include "schedule/primitive.h"
#include "schedule/sampling.h"

namespace tilesmith::primitives {
namespace {

constexpr Check sample_perfect_tile_count{"sample_perfect_tile.count"};
constexpr Check sample_perfect_tile_decision{"sample_perfect_tile.decision"};

Outcome apply_sample_perfect_tile(Edit& edit, const Arguments& arguments) {
  constexpr int64_t most_factors = 64;
  // Any factors split an empty loop.
  const int64_t extent =
      std::max<int64_t>(edit.loop(arguments.get<LoopId>(0)).extent.int_value(), 1);
  const auto count = arguments.get<int64_t>(1);
  if (count < 1 || count > most_factors)
    return refuse(sample_perfect_tile_count,
                  fmt::format("it gives 1 to {} factors, not {}", most_factors, count));

  if (const auto* decided = arguments.find<std::vector<int64_t>>(3)) {
    if (std::ssize(*decided) != count || std::ranges::min(*decided) < 1 ||
        checked_product(*decided).value_or(0) != extent) {
      return refuse(
          sample_perfect_tile_decision,
          fmt::format("[{}] are not {} factors of {}", fmt::join(*decided, ", "), count, extent));
    }
    return Results(decided->begin(), decided->end());
  }
  const auto* limit = arguments.find<int64_t>(2);
  Choices choices(edit.seed());
  const std::vector<int64_t> factors =
      deal_factors(choices, extent, count, limit != nullptr ? *limit : usual_innermost_factor);
  Argument::List listed;
  for (const int64_t factor : factors) listed.push_back({.value = factor});
  edit.decision = {.value = std::move(listed)};
  return Results(factors.begin(), factors.end());
}

}  // namespace

Primitive sample_perfect_tile() {
  using enum Parameter::Kind;
  return {{.name = "sample_perfect_tile",
           .parameters = {{"loop", Loop},
                          {"n", Integer},
                          {"max_innermost_factor", Integer, true},
                          {"decision", Integers, true}},
           .checks = {sample_perfect_tile_count, sample_perfect_tile_decision},
           .changes_program = false},
          Primitive::Gives::Integers,
          apply_sample_perfect_tile};
}

}  // namespace tilesmith::primitives
