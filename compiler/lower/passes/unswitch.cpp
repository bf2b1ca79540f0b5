// Decides the guards on open sizes before a loop that they do not depend on, and not in each of its
// iterations. The last tile along an open axis then has a version for each number of rows, and
// keeps its accumulators in registers as a whole tile does.
//
//   for k<64                          if i + 1 < n
//     C[0] += A[i, k]                   for k<64
//     if i + 1 < n             =>         C[0] += A[i, k]
//       C[1] += A[i + 1, k]               C[1] += A[i + 1, k]
//                                     else
//                                       for k<64
//                                         C[0] += A[i, k]

#include <algorithm>
#include <optional>

#include "ir/build.h"
#include "lower/open_sizes.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// In all versions of one loop. A tile of 28 rows needs 406.
constexpr int64_t most_unswitched_stores = 1024;

/// A test of sizes that guards a statement of the body, and is the same in each iteration.
Expr invariant_guard(const For& loop, const Analyzer& analyzer) {
  for (const Statement& statement : loop.body) {
    const auto* branch = std::get_if<If>(&statement);
    if (branch == nullptr) continue;
    for (const Expr test : conjuncts(branch->condition)) {
      if (test.has_sizes() && !contains(test, loop.var) && analyzer.can_speculate(test))
        return test;
    }
  }
  return {};
}

/// Nothing if the versions would have more than `room` stores. They are taken from it.
std::optional<Block> unswitched(Block block, const Analyzer& analyzer, int64_t& room) {
  const auto* loop = block.size() == 1 ? std::get_if<For>(block.data()) : nullptr;
  const Expr test = loop == nullptr ? Expr() : invariant_guard(*loop, analyzer);
  room -= test ? 1 : count_stores(block);
  if (room < 0) return std::nullopt;
  if (!test) return block;
  const auto version = [&](bool holds) {
    Block copy = block;
    substitute(copy, {{test, test.arena().boolean(holds)}});
    const Analyzer inner = analyzer.assuming(holds ? test : negation(test));
    return unswitched(simplified(std::move(copy), inner), inner, room);
  };
  std::optional<Block> then = version(true);
  std::optional<Block> otherwise = then ? version(false) : std::nullopt;
  if (!otherwise) return std::nullopt;
  return block_of(If{test, *std::move(then), *std::move(otherwise)});
}

void unswitch_block(Block& block, const Analyzer& analyzer) {
  Block result;
  for (Statement& statement : block) {
    if (auto* branch = std::get_if<If>(&statement)) {
      unswitch_block(branch->then, analyzer.assuming(branch->condition));
      unswitch_block(branch->otherwise, analyzer);
    } else {
      for (Block* inner : blocks_of(statement)) unswitch_block(*inner, inside(statement, analyzer));
    }
    const auto* loop = std::get_if<For>(&statement);
    int64_t room = most_unswitched_stores;
    std::optional<Block> versions;
    if (loop != nullptr && loop->kind == LoopKind::Serial && loop->body.size() > 1 &&
        invariant_guard(*loop, analyzer))
      versions = unswitched(block_of(statement), analyzer, room);
    append(result, versions ? *std::move(versions) : block_of(std::move(statement)));
  }
  block = std::move(result);
}

}  // namespace

void unswitch(Kernel& kernel, const Analyzer& analyzer) {
  if (!sizes_of(kernel).empty()) unswitch_block(kernel.body, analyzer);
}

}  // namespace tilesmith::passes
