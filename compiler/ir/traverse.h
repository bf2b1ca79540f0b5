// Walks over expressions. Each visits a shared subexpression once, so its cost follows the size of
// the graph and not of the tree.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "ir/expr.h"

namespace tilesmith {

/// Operands first, left to right.
void for_each_node(Expr root, const std::function<void(Expr)>& visit);

/// Rebuilds bottom up: `change` sees each node with its operands already changed.
Expr transform(Expr root, const std::function<Expr(Expr)>& change);

using Substitution = std::unordered_map<Expr, Expr>;

/// Replaces subexpressions, usually variables, all at once. Replacements are not searched again.
Expr substitute(Expr root, const Substitution& replacements);
std::vector<Expr> substitute(std::span<const Expr> roots, const Substitution& replacements);

/// In order of first appearance.
std::vector<Expr> variables_in(Expr root);
/// Distinct loads, in order of first appearance, the inner before the outer.
std::vector<Expr> loads_in(Expr root);
bool loads_any(Expr root, const std::function<bool(TensorName)>& is_wanted);
bool contains(Expr root, Expr part);

/// Finds what a `select` reads whichever side it picks. A walk that takes those parts first,
/// outside the guard, stays linear on a chain of selects that would otherwise double at each link.
class SharedSides {
 public:
  /// The largest parts that read memory and that both sides always evaluate.
  const std::vector<Expr>& of(Expr select);

 private:
  /// Top down, over the parts of `e` that read memory and that it always evaluates, for as long as
  /// `enter` returns true.
  void walk_unguarded(Expr e, const std::function<bool(Expr)>& enter);

  std::unordered_map<Expr, std::vector<Expr>> known_;
};

/// A load, and the conjunction of the `select` conditions under which it happens.
struct GuardedLoad {
  Expr load;
  Expr guard;
};
/// A load that happens under several guards is listed with each, unless one includes another.
std::vector<GuardedLoad> guarded_loads_in(Expr root);

}  // namespace tilesmith
