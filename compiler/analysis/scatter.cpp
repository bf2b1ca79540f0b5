#include "analysis/scatter.h"

#include <algorithm>
#include <array>

#include "arith/analyzer.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// What `condition` needs `var`, which is below `extent`, to equal. Null if there is nothing.
Expr needed_value(Expr condition, Expr var, int64_t extent) {
  const auto is_var = [&](Expr e) {
    const bool keeps_it = e.op() == Op::Cast && is_integer(e.type()) &&
                          (e.type() == Type::U64 || extent - 1 <= highest(e.type()));
    return (keeps_it ? e[0] : e) == var;
  };
  for (const Expr test : conjuncts(condition)) {
    for (size_t side = 0; test.op() == Op::Eq && side < 2; ++side) {
      const Expr other = test[1 - side];
      if (is_var(test[side]) && other.reads_memory() && !contains(other, var))
        return as_type(Type::Index, other);
    }
  }
  return {};
}

/// The condition under which a term is not its reducer's identity. Null if there is none.
Expr condition_of_term(Reducer reducer, Expr term) {
  const bool has_one =
      term.op() == Op::Select && term[2] == identity_of(term.arena(), reducer, term.type());
  return has_one ? term[0] : Expr();
}

/// Likewise, under which the store changes its element.
Expr condition_of_change(const Store& store) {
  const Expr value = store.value;
  const Expr old = value.arena().load(store.tensor, value.type(), store.indices);
  if (value.op() == Op::Select && value[2] == old) return value[0];
  constexpr auto reducers = std::to_array<std::pair<Op, Reducer>>({{Op::Add, Reducer::Sum},
                                                                   {Op::Mul, Reducer::Prod},
                                                                   {Op::Max, Reducer::Maximum},
                                                                   {Op::Min, Reducer::Minimum}});
  for (const auto& [op, reducer] : reducers) {
    if (value.op() == op && (value[0] == old || value[1] == old))
      return condition_of_term(reducer, value[value[0] == old ? 1 : 0]);
  }
  return {};
}

/// Collects the stores of a block that is sure to reach each, and the variables that it binds.
bool collect_sure_stores(const Block& block, std::vector<const Store*>& stores,
                         std::vector<Expr>& bound) {
  return std::ranges::all_of(block, [&](const Statement& statement) {
    if (const auto* store = std::get_if<Store>(&statement))
      return stores.emplace_back(store)->shuffle == 0;
    const auto* loop = std::get_if<For>(&statement);
    if (loop == nullptr || Analyzer().bounds(loop->extent).min < 1) return false;
    bound.push_back(loop->var);
    return collect_sure_stores(loop->body, stores, bound);
  });
}

}  // namespace

std::vector<Expr> scattered_to(const Definition& definition) {
  if (!definition.reducer || finds_index(*definition.reducer) || definition.step) return {};
  const Expr condition = condition_of_term(*definition.reducer, definition.value);
  if (!condition) return {};
  std::vector<Expr> places(definition.axes.size());
  std::ranges::transform(definition.axes, places.begin(), [&](const Axis& axis) {
    return needed_value(condition, axis.var, axis.extent);
  });
  return std::ranges::count(places, Expr()) < std::ssize(places) ? places : std::vector<Expr>();
}

Expr only_iteration(const For& loop) {
  std::vector<const Store*> stores;
  std::vector<Expr> bound;
  if (loop.kind != LoopKind::Serial) return {};
  const Statement* first = loop.body.data();
  while (const auto* inner = std::get_if<For>(first)) first = inner->body.data();
  // Most loops end here, and so cost no analysis.
  const auto* store = std::get_if<Store>(first);
  if (store == nullptr || !condition_of_change(*store) ||
      !collect_sure_stores(loop.body, stores, bound))
    return {};
  const int64_t extent = Analyzer().bounds(loop.extent).max;
  const Expr only = needed_value(condition_of_change(*store), loop.var, extent);
  const auto needs_it = [&](const Store* other) {
    const Expr condition = condition_of_change(*other);
    return condition && needed_value(condition, loop.var, extent) == only &&
           !loads_any(only, [&](TensorName tensor) { return tensor == other->tensor; });
  };
  const bool holds = only && std::ranges::all_of(stores, needs_it) &&
                     std::ranges::none_of(bound, [&](Expr var) { return contains(only, var); });
  return holds ? only : Expr();
}

}  // namespace tilesmith
