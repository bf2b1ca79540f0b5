// Moves a guard out of the loops that it does not depend on.
//
//   for k<64                      if io * 4 + ii < 10
//     if io * 4 + ii < 10    =>     for k<64
//       S[...] += ...                 S[...] += ...

#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

If* sole_guard(Block& block) {
  auto* branch = block.size() == 1 ? std::get_if<If>(block.data()) : nullptr;
  return branch != nullptr && branch->otherwise.empty() ? branch : nullptr;
}

void hoist_in(Block& block, const Analyzer& analyzer) {
  for (Statement& statement : block) {
    auto* loop = std::get_if<For>(&statement);
    for (Block* inner : blocks_of(statement)) hoist_in(*inner, inside(statement, analyzer));
    if (loop == nullptr) continue;

    std::vector<Expr> hoisted;
    Block* rest = &loop->body;
    while (If* guard = sole_guard(*rest)) {
      if (contains(guard->condition, loop->var) || !analyzer.can_speculate(guard->condition)) {
        rest = &guard->then;
        continue;
      }
      hoisted.push_back(guard->condition);
      *rest = Block(std::move(guard->then));
    }
    for (size_t i = hoisted.size(); i-- > 0;)
      statement = If{hoisted[i], block_of(std::move(statement)), {}};
  }
}

}  // namespace

void hoist_guards(Kernel& kernel, const Analyzer& analyzer) {
  for (Block* block : blocks_of(kernel)) hoist_in(*block, analyzer);
}

}  // namespace tilesmith::passes
