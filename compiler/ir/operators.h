// What each operation is called and what it takes: one table for parser, printer and generators.
#pragma once

#include <span>
#include <string_view>

#include "ir/expr.h"

namespace tilesmith {

/// The types that an operation's operands may have. They all have the same one, but for the
/// condition of a `select`. `Bits` are the integers that have a width, which an index has not.
enum class Domain : uint8_t { Any, Number, Integer, Float, Bool, Bits };

/// Python's, weakest first. `Call` is function syntax.
enum class Precedence : uint8_t { Or, And, Not, Compare, Sum, Product, Negate, Call };

struct Operator {
  Op op;
  std::string_view spelling;
  Precedence precedence;
  int arity;
  Domain domain;
  /// How far a float result may lie from the true one. 0.5 is correct rounding.
  double ulps;
};

/// Those of the language, which are all that `make` builds but for `MulAdd`.
std::span<const Operator> operators();
const Operator& operator_of(Op op);
bool admits(Domain domain, Type type);

}  // namespace tilesmith
