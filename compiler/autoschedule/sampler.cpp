#include "autoschedule/sampler.h"

#include <algorithm>

#include "support/rounding.h"

namespace tilesmith {

Number Sampler::pick(const std::string& name, const std::vector<Option>& options, int64_t usual) {
  if (options.size() == 1) return options[0].value;
  std::vector<int64_t> values(options.size());
  std::vector<unsigned> weights(options.size());
  std::ranges::transform(options, values.begin(), &Option::value);
  std::ranges::transform(options, weights.begin(), &Option::weight);
  if (!decider_) return values[Decider().category(name, values, weights, usual)];
  const std::string result = steps_.schedule().unused_name(name);
  const size_t chosen = decider_->category(result, values, weights, usual);
  const bool is_even = std::ranges::min(weights) == std::ranges::max(weights);
  if (is_even) weights.clear();
  steps_.take(step::sample_categorical(values, weights, static_cast<int64_t>(chosen)), {result});
  return {values[chosen], result};
}

bool Sampler::toss(const std::string& name, bool usual) {
  return pick(name, {{0, usual ? 1U : 3U}, {1, usual ? 3U : 1U}}, usual ? 1 : 0).value == 1;
}

std::pair<Number, Number> Sampler::divide(const std::string& name, const std::string& loop) {
  const int64_t extent = axis_of(*steps_.path(loop).back()).extent;
  if (extent <= 1 || !decider_) return {extent, 1};
  const std::string outer = steps_.schedule().unused_name(name + "_outer");
  const std::string inner = steps_.schedule().unused_name(name + "_inner");
  const std::vector<int64_t> factors = decider_->factors(outer, {extent, 1}, 0);
  steps_.take(step::sample_perfect_tile(loop, factors), {outer, inner});
  return {{factors[0], outer}, {factors[1], inner}};
}

std::optional<std::string> Sampler::place(const std::string& name, const std::string& stage,
                                          int64_t count, int64_t usual) {
  if (count == 0 || (!decider_ && usual < 0)) return std::nullopt;
  if (!decider_) return name_of_place(steps_, stage, std::min(usual, count - 1));
  const std::string result = steps_.schedule().unused_name(name);
  const int64_t depth = decider_->place(result, count, usual);
  steps_.take(step::sample_compute_location(stage, depth), {result});
  return depth < 0 ? std::nullopt : std::optional(result);
}

std::string name_of_place(Steps& steps, const std::string& stage, int64_t depth) {
  const std::vector<Site> readers =
      steps.schedule().indexed().readers_of(steps.site(stage).stage->tensor);
  return steps.take(step::loops(steps.name_of(readers[0].stage->tensor)))[depth];
}

std::vector<Option> doublings(int64_t least, int64_t most) {
  std::vector<Option> options;
  for (int64_t value = least; value <= most; value *= 2) options.push_back({value});
  if (options.empty()) options.push_back({most});
  return options;
}

std::vector<Option> tile_sizes(int64_t extent, int64_t most) {
  std::vector<Option> options = {{1, 4}};
  for (int64_t size = 2; size <= std::min(extent, most); ++size) {
    const int64_t tiles = ceil_div(extent, size);
    // A smaller size that needs no more tiles wastes less.
    const bool is_tight = (size - 1) * tiles < extent;
    if (extent % size == 0) {
      options.push_back({size, 4});
    } else if (is_tight && 4 * tiles * size <= 5 * extent) {
      options.push_back({size, 1});
    }
  }
  return options;
}

}  // namespace tilesmith
