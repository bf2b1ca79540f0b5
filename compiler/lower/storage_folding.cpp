#include "lower/storage_folding.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "ir/build.h"
#include "ir/site.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// How many of the latest steps the scan and its readers need.
int64_t steps_needed(const Site& site, std::span<const Site> users, const ArithOptions& options) {
  const Stage& scan = *site.stage;
  const size_t axis = step_axis(scan.definition);
  const Axis& steps = scan.definition.axes[axis];
  int64_t needed = 1;
  for (const Site& user : users) {
    const auto moves_alone = [&](const Loop* loop) {
      return contains(scan.bindings[axis], loop->var) && !user.is_under(loop->id);
    };
    // Inside all the step loops, a reader gets only what that iteration wrote.
    if (user.stage != &scan && std::ranges::none_of(site.loops, moves_alone)) continue;
    const Definition& reader = user.stage->definition;
    const Analyzer analyzer = Analyzer(options).with(reader.axes).with(reader.reduction_axes);
    const Expr end = user.stage == &scan ? steps.var + 1 : steps.length();
    for (const auto& [load, guard] : guarded_loads_in(reader.value)) {
      if (load.tensor() != scan.tensor) continue;
      const Analyzer there = analyzer.assuming(guard);
      needed = std::max(needed, there.bounds(there.simplify(end - load[axis])).max);
    }
  }
  return needed;
}

/// Whether a column tells the values of all the loops in the tensor's life, but for those over
/// steps and terms.
bool writes_columns_once(const Site& scan, size_t home, Shape shape, const ArithOptions& options) {
  const auto axis = static_cast<ptrdiff_t>(step_axis(scan.stage->definition));
  const Expr step = scan.stage->bindings[axis];
  Access columns = stores_of(scan, home);
  columns.indices.erase(columns.indices.begin() + axis);
  shape.erase(shape.begin() + axis);
  std::vector<Axis> others;
  for (const Loop* loop : std::span(scan.loops).subspan(home)) {
    if (!contains(step, loop->var) && !scan.reduces_over(*loop) && axis_of(*loop).extent > 1)
      others.push_back(axis_of(*loop));
  }
  const auto moves = [&](Expr index) {
    return std::ranges::any_of(std::span(scan.loops).subspan(home), [&](const Loop* loop) {
      return contains(step, loop->var) && contains(index, loop->var);
    });
  };
  return std::ranges::none_of(columns.indices, moves) &&
         (others.empty() || determines(options, axes_of(std::span(scan.loops).first(home)),
                                       {&columns, 1}, others, shape));
}

}  // namespace

void fold_storage(Program& program, const ArithOptions& options) {
  const std::vector<Site> sites = sites_of(program);
  const auto is_scan = [](const Site& site) { return bool(site.stage->definition.step); };
  if (std::ranges::none_of(sites, is_scan)) return;
  const Users users(sites);
  for (const Site& site : sites) {
    const Stage& scan = *site.stage;
    Buffer& buffer = program.buffer(scan.tensor);
    const size_t axis = step_axis(scan.definition);
    // Only the steps of a scan that reads itself are sure to be taken in order.
    if (!is_carried(scan.tensor, scan.definition, axis) || buffer.role != Role::Let ||
        buffer.layout)
      continue;
    const std::span<const Site> own = users.of(scan.tensor);
    const int64_t needed = steps_needed(site, own, options);
    if (needed > buffer.shape[axis] / 2 || writers_of(own, scan.tensor).size() > 1 ||
        !writes_columns_once(site, home_of(own, buffer).size(), buffer.shape, options))
      continue;
    const std::vector<Expr> element = variables_of(element_axes(*program.arena, buffer.shape));
    const auto window = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(needed)));
    buffer.layout = {.parameters = element, .results = element};
    buffer.layout->results[axis] = floormod(element[axis], window);
    buffer.layout_shape = buffer.shape;
    buffer.layout_shape[axis] = window;
  }
}

}  // namespace tilesmith
