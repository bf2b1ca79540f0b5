#include "lower/gpu/cross_thread.h"

#include <algorithm>
#include <bit>

#include "ir/build.h"
#include "lower/gpu/mapping.h"
#include "lower/walk.h"

namespace tilesmith {
namespace {

/// A tensor beside each of `own`, and what makes loads of them.
class Scratch {
 public:
  Scratch(const Progress& own, std::string_view purpose, Scope scope, const Shape& shape) {
    for (const Expr load : own) {
      const TensorName name = load.arena().tensor(load.name() + "." + std::string(purpose));
      buffers_.push_back({.name = name, .type = load.type(), .shape = shape, .scope = scope});
    }
  }

  Progress at(Arena& arena, const IndexList& indices) const {
    Progress loads;
    for (const Buffer& buffer : buffers_)
      loads.push_back(arena.load(buffer.name, buffer.type, indices));
    return loads;
  }

  Block around(Block body) const { return allocating(buffers_, std::move(body)); }

 private:
  std::vector<Buffer> buffers_;
};

Block copy(const Progress& to, const Progress& from, int32_t shuffle = 0) {
  Block stores;
  for (size_t i = 0; i < to.size(); ++i) {
    Store store = store_to(to[i], from[i]);
    store.shuffle = shuffle;
    stores.emplace_back(std::move(store));
  }
  return stores;
}

/// How many neighbours along x can be summed by shuffles. They must lie in one row and one warp,
/// which a power of two that divides the row does, and that warp must be whole.
int64_t shuffle_width(const Target& target, const Grid& grid, std::span<const LoopKind> axes) {
  if (target.kind != Target::Kind::Cuda || grid.threads() % warp_size != 0 ||
      std::ranges::count(axes, LoopKind::ThreadX) == 0) {
    return 1;
  }
  const int64_t row = grid[LoopKind::ThreadX].extent;
  return std::min(row & -row, warp_size);
}

Block by_shuffles(int64_t width, Reducer reducer, const Progress& own) {
  const Scratch lane(own, "lane", Scope::Local, {});
  const Progress other = lane.at(own[0].arena(), {});
  Block steps;
  for (int64_t distance = width / 2; distance > 0; distance /= 2) {
    append(steps, copy(other, own, static_cast<int32_t>(distance)));
    append(steps, merge_into(reducer, own, other));
  }
  return lane.around(std::move(steps));
}

/// A tree over the first of each `width` members of a team. Barriers are left to their pass.
Block through_shared_memory(Axis team, Axis member, int64_t width, Reducer reducer,
                            const Progress& own) {
  Arena& arena = team.var.arena();
  int64_t parts = member.extent / width;
  const Scratch tree(own, "tree", Scope::Shared, {team.extent, parts});
  const auto at = [&](Expr part) { return tree.at(arena, {team.var, part}); };

  Block steps = block_of(
      If{eq(floormod(member.var, width), 0), copy(at(floordiv(member.var, width)), own), {}});
  while (parts > 1) {
    const auto half = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(parts)) / 2);
    steps.emplace_back(If{lt(member.var, parts - half),
                          merge_into(reducer, at(member.var), at(member.var + half)),
                          {}});
    parts = half;
  }
  append(steps, copy(own, at(arena.index(0))));
  return tree.around(std::move(steps));
}

}  // namespace

std::optional<CrossThread> cross_thread_of(const Site& site) {
  CrossThread reduction{.totals = {.stage = site.stage},
                        .guard = site.stage->predicate.arena().boolean(true)};
  reduction.is_complete = site.stage->part == Stage::Part::Whole;
  std::vector<Expr> over_terms;
  std::vector<Expr> over_elements;  // Inside the reduction.
  for (const Loop* loop : site.loops) {
    const auto has_it = [&](Expr binding) { return contains(binding, loop->var); };
    const bool reduces = site.reduces_over(*loop);
    if (reduces && std::ranges::none_of(site.stage->bindings, has_it)) {
      over_terms.push_back(loop->var);
      if (is_thread(loop->kind) && takes_axis(*loop)) reduction.axes.push_back(loop->kind);
      continue;
    }
    if (reduces) reduction.is_complete = false;
    if (reduces || !over_terms.empty() || !over_elements.empty())
      over_elements.push_back(loop->var);
    reduction.totals.loops.push_back(loop);
  }
  if (reduction.axes.empty()) return std::nullopt;

  for (const Expr conjunct : conjuncts(site.stage->predicate)) {
    const auto is_in_it = [&](Expr var) { return contains(conjunct, var); };
    if (std::ranges::none_of(over_terms, is_in_it)) {
      reduction.guard = both(reduction.guard, conjunct);
    } else if (std::ranges::any_of(over_elements, is_in_it)) {
      reduction.is_complete = false;
    }
  }
  return reduction;
}

Block all_reduce(const Target& target, const Grid& grid, std::span<const LoopKind> axes,
                 Reducer reducer, const Progress& own) {
  std::vector<Axis> along;
  std::vector<Axis> across;
  for (const LoopKind axis : {LoopKind::ThreadX, LoopKind::ThreadY, LoopKind::ThreadZ})
    (std::ranges::count(axes, axis) > 0 ? along : across).push_back(grid[axis]);
  Arena& arena = own[0].arena();
  const Axis member = linear(arena, along);

  const int64_t width = shuffle_width(target, grid, axes);
  Block steps = width > 1 ? by_shuffles(width, reducer, own) : Block();
  if (width < member.extent)
    append(steps, through_shared_memory(linear(arena, across), member, width, reducer, own));
  return steps;
}

}  // namespace tilesmith
