#include "oracle/semantics/edge_sizes.h"

#include <algorithm>
#include <set>

#include "ir/build.h"
#include "ir/traverse.h"
#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

bool is_scatter(const Definition& definition) {
  const auto matches_data = [](Expr part) { return part.op() == Op::Eq && part.reads_memory(); };
  return definition.reducer && definition.value.op() == Op::Select &&
         std::ranges::any_of(conjuncts(definition.value[0]), matches_data);
}

/// The elements of its inputs count too: they have to be made.
double cost_at(const Workload& workload, const SizeValues& values, const EdgeSizeOptions& options) {
  constexpr double pick_cost = 32;
  double total = 0;
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role == Role::Const) continue;
    double points = 1;
    for (const int64_t extent : shape_at(tensor, values)) points *= static_cast<double>(extent);
    if (!tensor.open_shape.empty()) total += points * (options.element_cost - 1);
    for (const Axis& axis : tensor.definition.value_or(Definition()).reduction_axes)
      points *= static_cast<double>(std::max<int64_t>(value_of(axis.length(), values), 1));
    total += points;
    if (!options.uses_fingerprints || !tensor.definition) continue;
    total +=
        pick_cost * (is_scatter(*tensor.definition) ? points : steps_to_pick_from(tensor, values));
  }
  return total;
}

std::vector<int64_t> candidates_for(Expr size, std::span<const int64_t> tiles, Choices& choices) {
  std::set<int64_t> near_tiles = {1, 2, size.most() - 1,
                                  choices.between(size.least(), size.most())};
  for (const int64_t tile : tiles) near_tiles.insert({tile - 1, tile, tile + 1});
  std::erase_if(near_tiles,
                [&](int64_t value) { return value <= size.least() || value >= size.most(); });
  std::vector<int64_t> values = {size.least(), size.most()};
  if (near_tiles.erase(1) > 0) values.push_back(1);
  const auto ends = std::ssize(values);
  values.insert(values.end(), near_tiles.begin(), near_tiles.end());
  for (int64_t place = ends; place < std::ssize(values); ++place)
    std::swap(values[place], values[choices.between(ends, place)]);
  return values;
}

/// Shrinks all but `kept` first. Returns false if even the least sizes cost too much.
bool make_affordable(SizeValues& values, const Workload& workload, const Sizes& sizes,
                     std::string_view kept, double limit, const EdgeSizeOptions& options) {
  while (cost_at(workload, values, options) > limit) {
    const auto largest = std::ranges::max_element(values, {}, [&](const auto& entry) {
      const int64_t spare = entry.second - std::max<int64_t>(sizes.at(entry.first).least(), 1);
      return std::tuple(spare > 0, entry.first != kept, spare);
    });
    const int64_t least = std::max<int64_t>(sizes.at(largest->first).least(), 1);
    if (largest->second <= least) return false;
    largest->second = std::max(least, largest->second / 2);
  }
  return true;
}

}  // namespace

double steps_to_pick_from(const Tensor& tensor, const SizeValues& values) {
  if (!tensor.definition || !tensor.definition->step) return 0;
  const Definition& scan = *tensor.definition;
  const auto picks = [&](Expr load) {
    return load.tensor() == tensor.name && std::ranges::any_of(load.operands(), [](Expr index) {
             return !loads_in(index).empty();
           });
  };
  if (std::ranges::none_of(loads_in(scan.value), picks)) return 0;
  auto count = static_cast<double>(
      value_of(std::ranges::find(scan.axes, scan.step, &Axis::var)->length(), values));
  for (const int64_t extent : shape_at(tensor, values)) count *= static_cast<double>(extent);
  return count;
}

std::vector<SizeValues> edge_sizes(const Workload& workload, const Sizes& sizes,
                                   std::span<const int64_t> tiles, const EdgeSizeOptions& options) {
  if (sizes.empty()) return {{}};
  Choices choices(options.seed);
  std::map<std::string, std::vector<int64_t>> candidates;
  size_t longest = 0;
  for (const auto& [name, size] : sizes)
    longest = std::max(longest, (candidates[name] = candidates_for(size, tiles, choices)).size());

  std::vector<SizeValues> chosen;
  const auto choose = [&](const SizeValues& values) {
    if (std::ranges::count(chosen, values) == 0) chosen.push_back(values);
  };
  SizeValues first = options.first;
  for (const auto& [name, size] : sizes) first.emplace(name, size.least());
  if (!options.first.empty()) choose(first);
  // Each size goes through its candidates in turn, beside any of the others'.
  for (size_t round = 0; round < longest; ++round) {
    for (const auto& [name, own] : candidates) {
      if (round >= own.size() || chosen.size() >= options.most_choices) continue;
      SizeValues values = {{name, own[round]}};
      for (const auto& [other, theirs] : candidates) values.emplace(other, choices.pick(theirs));
      const bool is_top = own[round] == sizes.at(name).most();
      if (make_affordable(values, workload, sizes, name,
                          options.most_iterations * (is_top ? 16 : 1), options) &&
          (is_top || values.at(name) == own[round]))
        choose(values);
    }
  }
  if (chosen.empty()) choose(first);
  return chosen;
}

}  // namespace tilesmith::oracle
