// Printing expressions so that their literals read back with the same types.
#pragma once

#include <span>
#include <string>

#include "ir/expr.h"

namespace tilesmith {

/// For a place that gives literals their type, such as the right-hand side of a definition.
std::string print_in_typed_place(Expr e);
/// Separated by commas.
std::string print_indices(std::span<const Expr> indices);

std::string print_integer(Type type, int64_t value);
/// The fewest digits that read back the same, and never like an integer.
std::string print_float(Type type, double value);

}  // namespace tilesmith
