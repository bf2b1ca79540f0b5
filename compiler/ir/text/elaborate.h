// From syntax to expressions: resolves names, types literals, and checks types.
#pragma once

#include <functional>
#include <optional>

#include "ir/text/syntax.h"
#include "ir/workload.h"

namespace tilesmith {

struct Environment {
  /// Each returns what the name stands for, or throws an InputError that says why nothing does.
  std::function<Expr(const Syntax& name)> variable;
  /// Unset where no tensor may be read.
  std::function<const Tensor&(const Syntax& subscript)> tensor;
  /// If set, gives the element of a tensor in the place of a plain load.
  std::function<Expr(const Tensor&, std::vector<Expr> indices)> element = {};
  /// If set, receives the position at which each subexpression first stands.
  std::unordered_map<Expr, Position>* positions = nullptr;
};

/// Literals that nothing else gives a type take `hint`; without one they are `index` or f64. The
/// result need not have the type `hint`. Throws InputError.
Expr elaborate(Arena& arena, const Syntax& syntax, const Environment& environment,
               std::optional<Type> hint = std::nullopt);

/// A literal as a constant of `type`. Throws InputError if it is no literal, or does not fit.
Expr literal(Arena& arena, const Syntax& syntax, Type type);

}  // namespace tilesmith
