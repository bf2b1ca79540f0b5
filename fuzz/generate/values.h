// Expressions over data, drawn from the operator table.
#pragma once

#include <vector>

#include "ir/expr.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

Expr draw_literal(Choices& choices, Arena& arena, Type type);

/// `value`, or an operation on it that keeps its type.
Expr decorate(Choices& choices, Expr value);

/// An expression of `type` that uses each of `leaves`. There is at least one.
Expr combine(Choices& choices, Type type, const std::vector<Expr>& leaves);

}  // namespace tilesmith::fuzz
