// Shorthand for building expressions. `==` and `<` on Expr compare structure, so comparisons that
// build an expression have names.
#pragma once

#include <vector>

#include "ir/expr.h"

namespace tilesmith {

/// An expression, or a whole number that takes the type of the other operand.
class Operand {
 public:
  Operand(Expr e) : expr_(e) {}
  Operand(int64_t number) : number_(number) {}
  Expr beside(Expr other) const {
    return expr_ ? expr_ : other.arena().number(other.type(), number_);
  }

 private:
  Expr expr_;
  int64_t number_ = 0;
};

inline Expr binary(Op op, Expr a, Operand b) {
  return make(op, {a, b.beside(a)});
}

inline Expr operator-(Expr a) {
  return make(Op::Neg, {a});
}
inline Expr operator+(Expr a, Operand b) {
  return binary(Op::Add, a, b);
}
inline Expr operator-(Expr a, Operand b) {
  return binary(Op::Sub, a, b);
}
inline Expr operator*(Expr a, Operand b) {
  return binary(Op::Mul, a, b);
}
inline Expr floordiv(Expr a, Operand b) {
  return binary(Op::FloorDiv, a, b);
}
inline Expr floormod(Expr a, Operand b) {
  return binary(Op::FloorMod, a, b);
}
inline Expr min(Expr a, Operand b) {
  return binary(Op::Min, a, b);
}
inline Expr max(Expr a, Operand b) {
  return binary(Op::Max, a, b);
}
inline Expr lt(Expr a, Operand b) {
  return binary(Op::Lt, a, b);
}
inline Expr le(Expr a, Operand b) {
  return binary(Op::Le, a, b);
}
inline Expr gt(Expr a, Operand b) {
  return binary(Op::Gt, a, b);
}
inline Expr ge(Expr a, Operand b) {
  return binary(Op::Ge, a, b);
}
inline Expr eq(Expr a, Operand b) {
  return binary(Op::Eq, a, b);
}
inline Expr ne(Expr a, Operand b) {
  return binary(Op::Ne, a, b);
}
inline Expr negation(Expr a) {
  return make(Op::Not, {a});
}
inline Expr either(Expr a, Expr b) {
  return make(Op::Or, {a, b});
}
inline Expr select(Expr condition, Expr then, Operand otherwise) {
  return make(Op::Select, {condition, then, otherwise.beside(then)});
}

/// `a and b`, leaving out a side that is the constant `true`.
inline Expr both(Expr a, Expr b) {
  if (a.is(1)) return b;
  return b.is(1) ? a : make(Op::And, {a, b});
}

/// The conjunction of `conditions`: `true` if there are none.
Expr all_of(Arena& arena, std::span<const Expr> conditions);
/// The inverse of `all_of`, left to right.
std::vector<Expr> conjuncts(Expr condition);

/// `value`, cast if it has another type.
inline Expr as_type(Type type, Expr value) {
  return value.type() == type ? value : cast(type, value);
}

}  // namespace tilesmith
