// Expressions as Z3 terms. Only this folder's source files include it.
#pragma once

#include <z3++.h>

#include <unordered_map>

#include "oracle/smt/spans.h"

namespace tilesmith::smt {

/// How integers are represented. Floats always use Z3's floating-point theory.
enum class Theory : uint8_t {
  /// Unbounded integers, with data wrapped into its range after each operation.
  Integers,
  /// Indices wrap too, so this is faithful only where they do not overflow.
  BitVectors,
};

struct Representation {
  Theory theory = Theory::Integers;
  unsigned index_bits = 64;  ///< For bit-vectors.
};

struct Term {
  z3::expr value;
  z3::expr has_divisors;  ///< No index is divided by zero on the way to the value.
  z3::expr fits;          ///< No index leaves 64 bits on the way. Not tracked for bit-vectors.
};

class Encoder {
 public:
  /// The terms are right wherever the variables are in their `ranges`.
  Encoder(z3::context& context, Representation representation, std::span<const Variable> ranges);

  Term encode(Expr root);
  z3::expr number(Type type, int64_t bits);
  /// What defines the auxiliary variables. It holds for any values of the others in range.
  const z3::expr_vector& definitions() const { return definitions_; }
  /// A variable's value as a Point carries it. Nothing if it is beyond 64 bits.
  std::optional<int64_t> value_in(const z3::model& model, Expr variable);

 private:
  Term encode_node(Expr e);
  z3::expr leaf(Expr e);
  z3::expr operation(Expr e, const z3::expr& a, const z3::expr& b);
  z3::expr conversion(Expr e, const z3::expr& a);
  z3::expr integer_division(Expr e, const z3::expr& a, const z3::expr& b);
  z3::expr wrapped(Expr e, const z3::expr& a);
  unsigned width_of(Type type) const;
  z3::sort sort_of(Type type);
  z3::expr in_range(Type type, const z3::expr& a);

  z3::context& context_;
  Theory theory_;
  unsigned index_bits_;
  Spans spans_;
  z3::expr_vector definitions_;
  std::unordered_map<Expr, Term> terms_;
};

// In floats.cpp.
z3::sort float_sort(z3::context& context, Type type);
z3::expr float_constant(z3::context& context, Type type, double value);
double float_value(const z3::model& model, const z3::expr& term);
z3::expr float_fma(Type type, const z3::expr& a, const z3::expr& b, const z3::expr& c);
z3::expr float_operation(Expr e, const z3::expr& a, const z3::expr& b);
/// From or to a float. Integers are bit-vectors.
z3::expr float_conversion(Type from, Type to, const z3::expr& a);

}  // namespace tilesmith::smt
