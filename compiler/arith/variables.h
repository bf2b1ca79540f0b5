// Variables with ranges, and expressions over them, as `simplify` and the fuzzer read them.
#pragma once

#include <unordered_map>
#include <vector>

#include "arith/analyzer.h"
#include "ir/text/lexer.h"

namespace tilesmith {

struct Variable {
  Expr var;
  Interval range;
};

using Positions = std::unordered_map<Expr, Position>;

/// Adds `x=0:15` to `variables`. Throws InputError, also for an empty range or a name in use.
void read_variable(Arena& arena, Tokens& tokens, std::vector<Variable>& variables);

/// Throws InputError, also for a name that is not among `variables`.
Expr read_expression(Arena& arena, Tokens& tokens, std::span<const Variable> variables,
                     Positions* positions = nullptr);

Analyzer knowing(std::span<const Variable> variables, const ArithOptions& options = {});

}  // namespace tilesmith
