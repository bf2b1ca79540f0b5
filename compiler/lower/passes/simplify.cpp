// Simplifies every expression under what is known there, and drops what can then be seen not to
// run.
//
//   for i<1
//     if i * 4 + j < 10           =>    B[j] = ...
//       B[i * 4 + j] = ...

#include "ir/build.h"
#include "lower/passes.h"
#include "lower/walk.h"
#include "support/overloaded.h"

namespace tilesmith::passes {
namespace {

Block simplified_loop(For loop, const Analyzer& analyzer) {
  if (loop.extent.is(0)) return {};
  if (loop.extent.is(1)) {
    substitute(loop.body, {{loop.var, loop.var.arena().index(0)}});
    return simplified(std::move(loop.body), analyzer);
  }
  loop.body = simplified(std::move(loop.body), inside(loop, analyzer));
  return loop.body.empty() ? Block() : block_of(std::move(loop));
}

Block simplified_branch(If branch, const Analyzer& analyzer) {
  const Expr condition = branch.condition;
  if (condition.is_const())
    return simplified(std::move(condition.is(1) ? branch.then : branch.otherwise), analyzer);
  branch.then = simplified(std::move(branch.then), analyzer.assuming(condition));
  if (!branch.otherwise.empty())
    branch.otherwise =
        simplified(std::move(branch.otherwise), analyzer.assuming(negation(condition)));
  return branch.then.empty() && branch.otherwise.empty() ? Block() : block_of(std::move(branch));
}

}  // namespace

Block simplified(Block block, const Analyzer& analyzer) {
  Block result;
  for (Statement& statement : block) {
    for (Expr* e : expressions_of(statement)) *e = analyzer.simplify(*e);
    append(result,
           match(
               statement, [&](For& loop) { return simplified_loop(std::move(loop), analyzer); },
               [&](If& branch) { return simplified_branch(std::move(branch), analyzer); },
               [&](Allocate& allocate) {
                 allocate.body = simplified(std::move(allocate.body), analyzer);
                 return allocate.body.empty() ? Block() : block_of(std::move(allocate));
               },
               [&](Launch& launch) {
                 launch.body = simplified(std::move(launch.body), analyzer.with(launch.grid.axes));
                 return launch.body.empty() ? Block() : block_of(std::move(launch));
               },
               [](auto& leaf) { return block_of(std::move(leaf)); }));
  }
  return result;
}

void simplify(Kernel& kernel, const Analyzer& analyzer) {
  for (Block* block : blocks_of(kernel)) *block = simplified(std::move(*block), analyzer);
}

}  // namespace tilesmith::passes
