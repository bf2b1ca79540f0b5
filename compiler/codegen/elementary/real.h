// Values of LLVM with arithmetic on them, so that a formula reads as one.
//
// An operator emits its instruction when it is evaluated. C++ leaves the order of operands open, so
// only the order of independent instructions can differ between builds.
#pragma once

#include <cmath>
#include <span>

#include "codegen/operations.h"

namespace tilesmith::elementary {

/// Floats or doubles: one, or a vector. A NaN fails every comparison.
class Real {
 public:
  Real(Builder& builder, llvm::Value* value) : builder_(&builder), value_(value) {}

  Builder& builder() const { return *builder_; }
  llvm::Value* value() const { return value_; }
  llvm::Type* type() const { return value_->getType(); }
  bool is_double() const { return type()->getScalarType()->isDoubleTy(); }
  int fraction_bits() const { return is_double() ? 52 : 23; }
  int exponent_bias() const { return is_double() ? 1023 : 127; }

  Real with(llvm::Value* other) const { return {builder(), other}; }
  /// A constant of the same type.
  Real number(double constant) const { return with(llvm::ConstantFP::get(type(), constant)); }
  /// Of the coefficients for floats and those for doubles, the ones for this type.
  std::span<const double> pick(std::span<const double> floats,
                               std::span<const double> doubles) const {
    return is_double() ? doubles : floats;
  }

  // *Words* are integers of the same width and number of lanes.
  llvm::Type* words() const { return lanes_of(builder().getIntNTy(is_double() ? 64 : 32)); }
  llvm::Value* word(int64_t constant) const {
    return llvm::ConstantInt::getSigned(words(), constant);
  }
  llvm::Value* bits() const { return builder().CreateBitCast(value_, words()); }
  Real from_bits(llvm::Value* bits) const { return with(builder().CreateBitCast(bits, type())); }
  /// For a word that is the exponent of a normal number.
  Real two_to(llvm::Value* power) const {
    return from_bits(
        builder().CreateShl(builder().CreateAdd(power, word(exponent_bias())), fraction_bits()));
  }
  /// For integers that fit 32 bits, which are all that most CPUs convert in lanes.
  Real from_integer(llvm::Value* integer) const {
    llvm::Value* narrow = builder().CreateTrunc(integer, lanes_of(builder().getInt32Ty()));
    return with(builder().CreateSIToFP(narrow, type()));
  }
  /// Towards zero, as 32 bits. It is poison unless it fits.
  llvm::Value* truncated() const {
    return builder().CreateFPToSI(value_, lanes_of(builder().getInt32Ty()));
  }

  Real as_double() const {
    return with(builder().CreateFPExt(value_, lanes_of(builder().getDoubleTy())));
  }
  Real rounded_like(Real other) const {
    return with(builder().CreateFPTrunc(value_, other.type()));
  }

 private:
  llvm::Type* lanes_of(llvm::Type* element) const { return type()->getWithNewType(element); }

  Builder* builder_;
  llvm::Value* value_;
};

/// A Real, or a constant that takes the type of the Real beside it.
class Term {
 public:
  Term(Real real) : value_(real.value()) {}
  Term(double constant) : constant_(constant) {}

  llvm::Value* beside(Real x) const {
    return value_ != nullptr ? value_ : x.number(constant_).value();
  }

 private:
  llvm::Value* value_ = nullptr;
  double constant_ = 0;
};

/// A truth value for each lane.
struct Condition {
  Builder* builder;
  llvm::Value* value;
};

inline Condition operator&(Condition a, Condition b) {
  return {a.builder, a.builder->CreateAnd(a.value, b.value)};
}
inline Condition operator|(Condition a, Condition b) {
  return {a.builder, a.builder->CreateOr(a.value, b.value)};
}
inline Condition operator!(Condition a) {
  return {a.builder, a.builder->CreateNot(a.value)};
}
inline Condition operator<(Real x, Term y) {
  return {&x.builder(), x.builder().CreateFCmpOLT(x.value(), y.beside(x))};
}
inline Condition operator>(Real x, Term y) {
  return {&x.builder(), x.builder().CreateFCmpOGT(x.value(), y.beside(x))};
}
inline Condition equal(Real x, Term y) {
  return {&x.builder(), x.builder().CreateFCmpOEQ(x.value(), y.beside(x))};
}

inline Real operator-(Real x) {
  return x.with(x.builder().CreateFNeg(x.value()));
}
inline Real operator+(Real x, Term y) {
  return x.with(x.builder().CreateFAdd(x.value(), y.beside(x)));
}
inline Real operator-(Real x, Term y) {
  return x.with(x.builder().CreateFSub(x.value(), y.beside(x)));
}
inline Real operator*(Real x, Term y) {
  return x.with(x.builder().CreateFMul(x.value(), y.beside(x)));
}
inline Real operator/(Real x, Term y) {
  return x.with(x.builder().CreateFDiv(x.value(), y.beside(x)));
}

/// Rounded once or twice, as suits the CPU.
inline Real multiply_add(Real x, Term y, Term z) {
  return x.with(x.builder().CreateIntrinsic(llvm::Intrinsic::fmuladd, {x.type()},
                                            {x.value(), y.beside(x), z.beside(x)}));
}
inline Real abs(Real x) {
  return x.with(x.builder().CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x.value()));
}
inline Real with_sign_of(Real x, Real size) {
  return x.with(x.builder().CreateCopySign(size.value(), x.value()));
}
/// `x`, negated where the word `flips` has its top bit set.
inline Real negated_by(llvm::Value* flips, Real x) {
  return x.from_bits(
      x.builder().CreateXor(x.bits(), x.builder().CreateAnd(flips, x.number(-0.0).bits())));
}
inline Real select(Condition condition, Term then, Real otherwise) {
  return otherwise.with(
      otherwise.builder().CreateSelect(condition.value, then.beside(otherwise), otherwise.value()));
}

// These two let a NaN through.
inline Real at_most(Real x, double limit) {
  return select(x > limit, limit, x);
}
inline Real at_least(Real x, double limit) {
  return select(x < limit, limit, x);
}

inline Real polynomial(std::span<const double> terms, Real x) {
  Real sum = x.number(terms.back());
  for (size_t i = terms.size() - 1; i-- > 0;) sum = multiply_add(sum, x, terms[i]);
  return sum;
}

/// x + x^3 * P(x^2), which keeps the accuracy of a small x.
inline Real odd_series(std::span<const double> terms, Real x) {
  const Real square = x * x;
  return multiply_add(polynomial(terms, square) * square, x, x);
}

struct Whole {
  Real real;
  llvm::Value* word;
};

/// The whole number nearest to `x * factor`, if that is far smaller than 2^fraction_bits.
inline Whole nearest_whole(Real x, double factor) {
  // Adding this rounds to a whole number, which is then in the low bits.
  const Real shift = x.number(std::ldexp(1.5, x.fraction_bits()));
  const Real shifted = multiply_add(x, factor, shift);
  return {shifted - shift, x.builder().CreateSub(shifted.bits(), shift.bits())};
}

}  // namespace tilesmith::elementary
