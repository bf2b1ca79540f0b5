#include "driver/formulas.h"

#include <algorithm>
#include <unordered_map>

#include "ir/sizes.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {

Formula formula_of(Expr length, std::span<const Expr> sizes) {
  Formula formula;
  if (!length) return formula;
  invariant(is_length(length), "a formula is asked of something that is no length");
  std::unordered_map<Expr, int64_t> places;
  for_each_node(length, [&](Expr e) {
    places.emplace(e, std::ssize(formula.steps));
    Formula::Step& step = formula.steps.emplace_back(e.op(), e.int_value());
    if (e.op() == Op::Size) {
      // By name, since a task's arena is not its model's.
      step.first = std::ranges::find(sizes, e.name(), &Expr::name) - sizes.begin();
      invariant(step.first < std::ssize(sizes), "a length has a size that is not listed");
    } else if (!e.is_const()) {
      step = {e.op(), places.at(e.operands().front()), places.at(e.operands().back())};
    }
  });
  return formula;
}

}  // namespace tilesmith
