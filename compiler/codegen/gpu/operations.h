// Each operation as C text that has the language's meaning, and no undefined behaviour: integers
// wrap, nothing traps, casts saturate and NaN propagates.
#pragma once

#include <set>
#include <span>
#include <string>

#include "codegen/gpu/dialect.h"
#include "ir/expr.h"

namespace tilesmith::gpu {

/// Operands and results are names, calls or bracketed, so they can stand anywhere. An f16 or a bf16
/// is held in an f32, and stored as its bits.
class Operations {
 public:
  explicit Operations(const Dialect& dialect) : dialect_(dialect) {}

  std::string value_type(Type type);
  std::string memory_type(Type type);
  std::string from_memory(Type type, const std::string& stored);
  std::string to_memory(Type type, const std::string& value);

  std::string literal(Expr constant);
  std::string convert(Type from, Type to, const std::string& x);
  /// `type` is that of the operands. Index arithmetic that is `guarded` is known not to overflow.
  std::string apply(Op op, Type type, std::span<const std::string> operands, bool guarded);

  /// The types and functions that the text so far needs.
  const std::string& definitions() const { return definitions_; }

 private:
  /// Defines the function if it is new, and returns its name. Its parameters are `x`, then `y`.
  std::string define(const std::string& name, Type result, Type parameter, int parameters,
                     const std::string& body);
  std::string rounded(Type type, const std::string& value);
  std::string float_literal(Type type, double value);
  std::string integer_literal(Type type, int64_t value) const;
  std::string saturate(Type from, Type to, const std::string& x);
  std::string round_to_odd(Type from, const std::string& x);
  std::string on_floats(Op op, Type type, const std::string& x, const std::string& y);
  std::string on_integers(Op op, Type type, const std::string& x, const std::string& y,
                          bool guarded);
  std::string wrapping(Type type, const std::string& x, std::string_view sign,
                       const std::string& y);
  std::string divide(Op op, Type type, const std::string& x, const std::string& y);

  const Dialect& dialect_;
  std::set<std::string> defined_;
  std::string definitions_;
};

}  // namespace tilesmith::gpu
