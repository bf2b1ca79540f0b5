// Separates the iterations in which guards and paddings always pass, so that hot loops carry none.
//
//   for io<3                      for io<2
//     for ii<4                      for ii<4
//       if io * 4 + ii < 10   =>      B[io * 4 + ii] = ...
//         B[io * 4 + ii] = ...    for ii<2
//                                   B[ii + 8] = ...
//
// Where those iterations are no one range, or the loop is parallel, its body branches between
// versions instead. This file only proposes: the simplifier removes a guard, and only on proof.

#include <algorithm>

#include "ir/build.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// A comparison somewhere inside a loop, and the loops between.
struct Test {
  Expr condition;
  std::vector<Axis> loops;
};

void collect(Block& block, std::vector<Axis>& loops, std::vector<Test>& found) {
  const auto add = [&](Expr condition) {
    for (const Expr c : conjuncts(condition)) {
      const bool is_order = c.op() >= Op::Lt && c.op() <= Op::Ge && c[0].type() == Type::Index;
      if (is_order && std::ranges::count(found, c, &Test::condition) == 0)
        found.push_back({c, loops});
    }
  };
  for (Statement& statement : block) {
    if (const auto* branch = std::get_if<If>(&statement)) add(branch->condition);
    if (const auto* store = std::get_if<Store>(&statement)) {
      for_each_node(store->value, [&](Expr e) {
        if (e.op() == Op::Select && e.reads_memory()) add(e[0]);
      });
    }
    const auto* loop = std::get_if<For>(&statement);
    if (loop != nullptr) loops.push_back({loop->var, loop->extent.int_value()});
    for (Block* inner : blocks_of(statement)) collect(*inner, loops, found);
    if (loop != nullptr) loops.pop_back();
  }
}

/// The test with each inner loop at the end where it is hardest to pass.
Expr at_its_worst(const Test& test, const Analyzer& everywhere) {
  Expr condition = test.condition;
  for (const Axis& loop : test.loops) {
    if (!contains(condition, loop.var)) continue;
    const Expr first = substitute(condition, {{loop.var, condition.arena().index(0)}});
    const Expr last = substitute(condition, {{loop.var, condition.arena().index(loop.extent - 1)}});
    condition = everywhere.assuming(last).can_prove(first) ? last : first;
  }
  return condition;
}

/// A condition on the loop and those outside it under which some tests inside it always pass.
Expr steady_condition(For& loop, const Analyzer& in_loop) {
  std::vector<Axis> between;
  std::vector<Test> tests;
  collect(loop.body, between, tests);
  // A guard on a length implies the one on its capacity. A version for the latter alone would have
  // no guard that the loop could be fitted to.
  std::ranges::stable_partition(tests, &Expr::has_sizes, &Test::condition);
  Expr steady = loop.var.arena().boolean(true);
  for (const Test& test : tests) {
    if (!contains(test.condition, loop.var)) continue;
    const Analyzer everywhere = in_loop.with(test.loops);
    if (!everywhere.can_speculate(test.condition)) continue;
    const Expr worst = at_its_worst(test, everywhere);
    const Expr needed = in_loop.assuming(steady).simplify(worst);
    if (!needed.is_const() && in_loop.can_speculate(needed) &&
        everywhere.assuming(needed).can_prove(test.condition)) {
      steady = both(steady, needed);
    }
  }
  return steady;
}

/// In a `Rare` part, which runs only at the edges, loops may shrink but nothing is copied. A `Warm`
/// one is an edge that holds whole nests, as a last band does. Its loops are cut, but get no
/// versions.
enum class Heat : uint8_t { Hot, Warm, Rare };

/// Of loops inside one another.
int depth_of(Block& block) {
  int depth = 0;
  for (Statement& statement : block) {
    for (Block* inner : blocks_of(statement))
      depth = std::max(depth, depth_of(*inner) + (std::holds_alternative<For>(statement) ? 1 : 0));
  }
  return depth;
}

Heat heat_of_edge(Block& edge, Heat around) {
  // A tile has loops over its terms, rows, vectors and lanes.
  constexpr int deeper_than_a_tile = 5;
  return around != Heat::Rare && depth_of(edge) >= deeper_than_a_tile ? Heat::Warm : Heat::Rare;
}

Block peeled(Block block, const Analyzer& analyzer, Heat heat);

/// Peels inside each statement, but not the statement itself.
Block peeled_inside(Block block, const Analyzer& analyzer, Heat heat) {
  for (Statement& statement : block) {
    if (auto* loop = std::get_if<For>(&statement)) {
      loop->body = peeled(std::move(loop->body), inside(*loop, analyzer),
                          loop->kind == LoopKind::Vector ? Heat::Rare : heat);
    } else if (auto* branch = std::get_if<If>(&statement)) {
      branch->then = peeled(std::move(branch->then), analyzer.assuming(branch->condition), heat);
      const Heat edge = heat_of_edge(branch->otherwise, heat);
      branch->otherwise = peeled(std::move(branch->otherwise), analyzer, edge);
    } else if (auto* allocate = std::get_if<Allocate>(&statement)) {
      allocate->body = peeled(std::move(allocate->body), analyzer, heat);
    }
  }
  return block;
}

/// The loop cut at the ends of `steady`. Nothing if that would copy more than is allowed.
std::optional<Block> cut(const For& loop, Interval steady, const Analyzer& analyzer, bool may_copy,
                         Heat heat) {
  const auto part = [&](int64_t first, int64_t end) {
    return first < end ? simplified(block_of(slice(loop, first, end - first)), analyzer) : Block();
  };
  // A part of one iteration has lost its loop, and brought the next one up.
  const auto finish = [&](Block block, int64_t count, Heat part_heat) {
    return count == 1 ? peeled(std::move(block), analyzer, part_heat)
                      : peeled_inside(std::move(block), analyzer, part_heat);
  };
  const int64_t extent = loop.extent.int_value();
  Block before = part(0, steady.min);
  Block after = part(steady.max + 1, extent);
  if (!may_copy && count_stores(before) + count_stores(after) > 0) return std::nullopt;
  Block parts = finish(std::move(before), steady.min, Heat::Rare);
  append(parts, finish(part(steady.min, steady.max + 1), steady.max + 1 - steady.min, heat));
  append(parts, finish(std::move(after), extent - steady.max - 1, Heat::Rare));
  return parts;
}

bool has_loops(Block& block) {
  bool found = false;
  for_each_statement(block, [&](Statement& statement) {
    found = found || std::holds_alternative<For>(statement);
  });
  return found;
}

/// A loop over a few vectors at a time. Along an open row, only its last iteration needs masks.
bool is_row_of_vectors(const For& loop) {
  constexpr size_t few = 4;
  return loop.kind == LoopKind::Serial && loop.body.size() <= few &&
         std::ranges::all_of(loop.body, [](const Statement& statement) {
           const auto* inner = std::get_if<For>(&statement);
           return inner != nullptr && inner->kind == LoopKind::Vector;
         });
}

/// A version of the block for each way that the conditions can go.
Block versions(Block block, std::span<const Expr> conditions, const Analyzer& analyzer) {
  if (conditions.empty()) return block;
  const Expr condition = conditions.front();
  const auto under = [&](Expr known) {
    const Analyzer inner = analyzer.assuming(known);
    return versions(simplified(block, inner), conditions.subspan(1), inner);
  };
  return block_of(If{condition, under(condition), under(negation(condition))});
}

Block peeled_loop(For loop, const Analyzer& analyzer, Heat heat) {
  const Analyzer in_loop = inside(loop, analyzer);
  const Expr steady = steady_condition(loop, in_loop);
  if (!steady.is(1)) {
    const Analyzer in_steady = in_loop.assuming(steady);
    const Interval range = in_steady.bounds(loop.var);
    const bool is_hot = heat == Heat::Hot && loop.kind != LoopKind::Vector;
    const bool is_part =
        range.min >= 0 && range.min <= range.max && range.max < loop.extent.int_value();
    if (is_part && analyzer.with(loop.var, range).can_prove(steady)) {
      const bool may_copy =
          heat != Heat::Rare && loop.kind != LoopKind::Vector && loop.kind != LoopKind::Parallel;
      if (auto parts = cut(loop, range, analyzer, may_copy, heat)) return std::move(*parts);
    }
    if ((is_hot && has_loops(loop.body)) || (steady.has_sizes() && is_row_of_vectors(loop))) {
      // A tile has two edges, and half of all tiles may lie at one or the other.
      std::vector<Expr> edges = conjuncts(steady);
      if (edges.size() > 2) edges = {steady};
      loop.body = simplified(versions(std::move(loop.body), edges, in_loop), in_loop);
    }
  }
  return peeled_inside(block_of(std::move(loop)), analyzer, heat);
}

Block peeled(Block block, const Analyzer& analyzer, Heat heat) {
  Block result;
  for (Statement& statement : block) {
    auto* loop = std::get_if<For>(&statement);
    append(result, loop != nullptr ? peeled_loop(std::move(*loop), analyzer, heat)
                                   : peeled_inside(block_of(std::move(statement)), analyzer, heat));
  }
  return result;
}

}  // namespace

void peel(Kernel& kernel, const Analyzer& analyzer) {
  kernel.body = peeled(std::move(kernel.body), analyzer, Heat::Hot);
}

/// Only shortens loops. Unrolling shows more that can be, and a masked store would keep an
/// accumulator out of its register.
void trim(Kernel& kernel, const Analyzer& analyzer) {
  kernel.body = peeled(std::move(kernel.body), analyzer, Heat::Rare);
}

}  // namespace tilesmith::passes
