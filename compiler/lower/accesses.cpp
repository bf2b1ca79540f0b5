#include "lower/accesses.h"

#include "ir/build.h"
#include "lower/walk.h"

namespace tilesmith {

void for_each_access(Statement& statement, const Access& around,
                     const std::function<void(TensorAccess)>& visit) {
  for (const Expr* e : expressions_of(statement)) {
    for (const auto& [load, guard] : guarded_loads_in(*e)) {
      const IndexList indices(load.operands().begin(), load.operands().end());
      visit({load.tensor(), false, {around.loops, both(around.condition, guard), indices}});
    }
  }
  if (const auto* store = std::get_if<Store>(&statement))
    visit({store->tensor, true, {around.loops, around.condition, store->indices}});

  const auto* branch = std::get_if<If>(&statement);
  for (Block* block : blocks_of(statement)) {
    Access inner = around;
    if (const auto* loop = std::get_if<For>(&statement)) {
      inner.loops.push_back({loop->var, loop->extent.int_value()});
    } else if (const auto* launch = std::get_if<Launch>(&statement)) {
      inner.loops.insert(inner.loops.end(), launch->grid.axes.begin(), launch->grid.axes.end());
    } else if (branch != nullptr && block == &branch->then) {
      inner.condition = both(inner.condition, branch->condition);
    }
    for (Statement& part : *block) for_each_access(part, inner, visit);
  }
}

}  // namespace tilesmith
