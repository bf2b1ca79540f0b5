#include "analysis/point_sets.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "analysis/footprint.h"
#include "arith/enumerate.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// Groups dimensions and variables so that no index or conjunct spans two groups. Each access is
/// then the product of its parts.
class Groups {
 public:
  Groups(std::span<const Axis> fixed, std::span<const Access> accesses, size_t rank,
         bool inseparable)
      : parents_(rank + 1) {
    // Items are the dimensions, then one for conjuncts with no variable, then the variables.
    std::iota(parents_.begin(), parents_.end(), 0);
    for (const Axis& loop : fixed) item(loop.var);
    for (const Access& access : accesses) {
      for (const Axis& loop : access.loops) item(loop.var);
      for (size_t dimension = 0; dimension < rank; ++dimension)
        join(dimension, access.indices[dimension]);
      for (const Expr conjunct : conjuncts(access.condition)) join(of(conjunct), conjunct);
    }
    if (inseparable) std::ranges::fill(parents_, 0);
  }

  std::vector<size_t> all() const {
    std::vector<size_t> roots;
    for (size_t i = 0; i < parents_.size(); ++i) {
      if (parents_[i] == i) roots.push_back(i);
    }
    return roots;
  }

  size_t root(size_t i) const {
    while (parents_[i] != i) i = parents_[i];
    return i;
  }

  size_t of(Expr e) const {
    const std::vector<Expr> variables = variables_in(e);
    return root(variables.empty() ? parents_.size() - items_.size() - 1 : items_.at(variables[0]));
  }

 private:
  size_t item(Expr var) {
    const auto [entry, added] = items_.try_emplace(var, parents_.size());
    if (added) parents_.push_back(entry->second);
    return entry->second;
  }

  void join(size_t first, Expr e) {
    for (const Expr var : variables_in(e)) parents_[root(items_.at(var))] = root(first);
  }

  std::vector<size_t> parents_;
  std::unordered_map<Expr, size_t> items_;
};

/// Each field is a row-major position within one group.
struct Point {
  int64_t fixed = 0;
  int64_t element = 0;
  int64_t iteration = 0;
  auto operator<=>(const Point&) const = default;
};

struct Question {
  std::span<const Axis> fixed;
  std::span<const Axis> iteration;
  std::span<const int64_t> shape;
  Groups groups;

  /// Sorted, with no repeats. Nothing if there are too many to list.
  std::optional<std::vector<Point>> points(std::span<const Access> accesses, size_t group) const {
    std::vector<Point> found;
    for (const Access& access : accesses) {
      if (!list(access, group, found)) return std::nullopt;
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
  }

 private:
  Expr position(Arena& arena, std::span<const Axis> axes, size_t group) const {
    Expr sum = arena.index(0);
    for (const Axis& axis : axes) {
      if (groups.of(axis.var) == group) sum = sum * axis.extent + axis.var;
    }
    return sum;
  }

  bool list(const Access& access, size_t group, std::vector<Point>& found) const {
    Arena& arena = access.condition.arena();
    std::vector<Axis> axes(fixed.begin(), fixed.end());
    axes.insert(axes.end(), access.loops.begin(), access.loops.end());
    std::erase_if(axes, [&](const Axis& axis) { return groups.of(axis.var) != group; });
    Expr element = arena.index(0);
    for (size_t i = 0; i < shape.size(); ++i) {
      if (groups.root(i) == group) element = element * shape[i] + access.indices[i];
    }
    std::vector<Expr> conditions = conjuncts(access.condition);
    std::erase_if(conditions, [&](Expr conjunct) { return groups.of(conjunct) != group; });
    const Expr condition = in_turn(all_of(arena, conditions));
    if (!can_enumerate(axes) || !is_index_arithmetic(condition) || !is_index_arithmetic(element))
      return false;
    const std::array fields = {position(arena, fixed, group), element,
                               position(arena, iteration, group)};
    return for_each_point(axes, condition, fields, [&](std::span<const int64_t> values) {
      found.push_back({values[0], values[1], values[2]});
      return true;
    });
  }
};

}  // namespace

bool covers_pointwise(std::span<const Axis> fixed, std::span<const Access> writes,
                      const Access& read, std::span<const int64_t> shape) {
  std::vector<Access> all(writes.begin(), writes.end());
  all.push_back(read);
  // A union of products is no product.
  const Question question{fixed, {}, shape, Groups(fixed, all, shape.size(), writes.size() != 1)};
  bool covered = true;
  for (const size_t group : question.groups.all()) {
    const auto needed = question.points({&read, 1}, group);
    if (needed && needed->empty()) return true;
    const auto written = needed && covered ? question.points(writes, group) : std::nullopt;
    covered = written && std::ranges::includes(*written, *needed);
  }
  return covered;
}

bool determines_pointwise(std::span<const Axis> fixed, std::span<const Access> accesses,
                          std::span<const Axis> loops, std::span<const int64_t> shape) {
  const Question question{fixed, loops, shape, Groups(fixed, accesses, shape.size(), false)};
  const auto same_element = [](const Point& a, const Point& b) {
    return a.fixed == b.fixed && a.element == b.element;
  };
  return std::ranges::all_of(question.groups.all(), [&](size_t group) {
    if (std::ranges::none_of(
            loops, [&](const Axis& loop) { return question.groups.of(loop.var) == group; }))
      return true;
    const auto points = question.points(accesses, group);
    return points && std::ranges::adjacent_find(*points, same_element) == points->end();
  });
}

}  // namespace tilesmith
