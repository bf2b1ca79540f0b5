// f0, f1 = sample_perfect_tile(i, 2, decision=[4, 16])
//
// Factors whose product is the loop's extent. Without a decision one is drawn, with its last factor
// at most `max_innermost_factor`, and the trace records it.

#include <fmt/format.h>

#include <algorithm>

#include "schedule/primitive.h"
#include "support/choices.h"

namespace tilesmith::primitives {
namespace {

constexpr Check bad_count{"sample_perfect_tile.count"};
constexpr Check bad_decision{"sample_perfect_tile.decision"};

/// Deals the prime factors of `extent` out at random.
std::vector<int64_t> draw(Choices choices, int64_t extent, size_t count, int64_t innermost_limit) {
  std::vector<int64_t> factors(count, 1);
  const auto deal = [&](int64_t prime) {
    const bool innermost_full =
        count > 1 && innermost_limit > 0 && factors.back() * prime > innermost_limit;
    factors[choices.below(innermost_full ? count - 1 : count)] *= prime;
  };
  for (int64_t prime = 2; prime * prime <= extent; ++prime) {
    for (; extent % prime == 0; extent /= prime) deal(prime);
  }
  if (extent > 1) deal(extent);
  return factors;
}

Outcome apply(Edit& edit, const Arguments& arguments) {
  constexpr int64_t most_factors = 64;
  // Any factors split an empty loop.
  const int64_t extent =
      std::max<int64_t>(edit.loop(arguments.get<LoopId>(0)).extent.int_value(), 1);
  const auto count = arguments.get<int64_t>(1);
  if (count < 1 || count > most_factors)
    return refuse(bad_count, fmt::format("it gives 1 to {} factors, not {}", most_factors, count));

  if (const auto* decided = arguments.find<std::vector<int64_t>>(3)) {
    if (std::ssize(*decided) != count || std::ranges::min(*decided) < 1 ||
        checked_product(*decided).value_or(0) != extent) {
      return refuse(bad_decision, fmt::format("[{}] are not {} factors of {}",
                                              fmt::join(*decided, ", "), count, extent));
    }
    return Results(decided->begin(), decided->end());
  }
  const auto* limit = arguments.find<int64_t>(2);
  const std::vector<int64_t> factors =
      draw(Choices(edit.seed()), extent, count, limit != nullptr ? *limit : 16);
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
           .checks = {bad_count, bad_decision},
           .changes_program = false},
          Primitive::Gives::Integers,
          apply};
}

}  // namespace tilesmith::primitives
