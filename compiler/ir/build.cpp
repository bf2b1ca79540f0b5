#include "ir/build.h"

namespace tilesmith {

Expr all_of(Arena& arena, std::span<const Expr> conditions) {
  Expr all = arena.boolean(true);
  for (const Expr condition : conditions) all = both(all, condition);
  return all;
}

std::vector<Expr> conjuncts(Expr condition) {
  std::vector<Expr> found;
  std::vector<Expr> pending = {condition};
  while (!pending.empty()) {
    const Expr e = pending.back();
    pending.pop_back();
    if (e.op() == Op::And) {
      pending.insert(pending.end(), {e[1], e[0]});
    } else if (!e.is(1)) {
      found.push_back(e);
    }
  }
  return found;
}

}  // namespace tilesmith
