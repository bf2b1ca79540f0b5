// `log`, and the functions that are built on it.

#include <array>
#include <cfloat>
#include <numbers>

#include "codegen/elementary/functions.h"

namespace tilesmith::elementary {
namespace {

/// (atanh(s) - s) / s^3, in powers of s^2, for |s| up to 3 - sqrt(8).
constexpr std::array log_f32 = {0.3333333282, 0.200001674, 0.1426866626, 0.1179085442};
constexpr std::array log_f64 = {0.3333333333333367, 0.1999999999970784,  0.14285714371071848,
                                0.1111109929966869, 0.09091781468280064, 0.07657043231956609,
                                0.07397794665094559};

/// Stands for (1 + excess) * 2^power, where the first factor is from sqrt(1/2) to sqrt(2).
struct LogParts {
  Real excess;
  llvm::Value* power;
};

/// For a positive normal number.
LogParts log_parts(Real x) {
  Builder& b = x.builder();
  llvm::Value* above_least = b.CreateSub(x.bits(), x.number(std::numbers::sqrt2 / 2).bits());
  llvm::Value* power = b.CreateAShr(above_least, x.fraction_bits());
  return {x.from_bits(b.CreateSub(x.bits(), b.CreateShl(power, x.fraction_bits()))) - 1, power};
}

/// With s = f / (2 + f), log(1 + f) is 2 * atanh(s), and 2 * s is f - s * f. So the largest term is
/// f itself, and the rounding of s touches only the smaller ones.
Real log_of(LogParts parts, Accuracy accuracy = Accuracy::Full) {
  const Real f = parts.excess;
  const Real s = f / (f + 2);
  const Real square = s * s;
  const Real curve =
      polynomial(accuracy == Accuracy::Full ? f.pick(log_f32, log_f64) : log_f32, square);
  const Real near_one = multiply_add(s, multiply_add(curve, square + square, -f), f);
  const Real power = f.from_integer(parts.power);
  const auto [high, low] = ln2_parts(f);
  return multiply_add(power, high, multiply_add(power, low, near_one));
}

/// `usual` where `x` is positive and finite, and elsewhere what log(x) is.
Real within_log_domain(Real x, Real usual) {
  const Real special = select(x < 0, NAN, select(equal(x, 0), -HUGE_VAL, x));
  return select((x > 0) & (x < HUGE_VAL), usual, special);
}

}  // namespace

Real log(Real x) {
  Builder& b = x.builder();
  const Condition is_subnormal = x < (x.is_double() ? DBL_MIN : FLT_MIN);
  const auto [excess, power] = log_parts(select(is_subnormal, x * 0x1p64, x));
  llvm::Value* own = b.CreateSelect(is_subnormal.value, b.CreateSub(power, x.word(64)), power);
  return within_log_domain(x, log_of({excess, own}));
}

Real log1p(Real x) {
  Builder& b = x.builder();
  const Real sum = x + 1;
  const auto [excess, power] = log_parts(sum);
  // What the sum lost goes back into the excess. Beyond this power it is too small to show.
  llvm::Value* capped = b.CreateBinaryIntrinsic(llvm::Intrinsic::smin, power, x.word(64));
  const Real restored = multiply_add(x - (sum - 1), x.two_to(b.CreateNeg(capped)), excess);
  return select(equal(x, 0), x, within_log_domain(sum, log_of({restored, power})));
}

/// exp(y * log|x|) in doubles, since the product magnifies the logarithm's error a hundredfold.
Real pow(Real x, Real y) {
  Builder& b = x.builder();
  const Real size = abs(x).as_double();
  const Real logarithm = within_log_domain(size, log_of(log_parts(size), Accuracy::Float));
  // With a finite exponent in the place of an infinite one, -1 still gives 1.
  const Real product = logarithm * at_least(at_most(y, FLT_MAX), -FLT_MAX).as_double();
  const Real power =
      modest_exp(at_least(at_most(product, 128), -128), Accuracy::Float).rounded_like(x);

  // Every larger exponent is even, as 0 is.
  const Real modest = select(!(abs(y) < 0x1p24), 0, y);
  llvm::Value* whole = modest.truncated();
  const Condition is_whole = equal(x.from_integer(whole), modest);
  const Real by_parity = negated_by(b.CreateAnd(b.CreateShl(whole, 31), x.bits()), power);
  const Real by_fraction = select((x < 0) & (x > -HUGE_VAL), NAN, power);
  return select(equal(x, 1) | equal(y, 0), 1, select(is_whole, by_parity, by_fraction));
}

}  // namespace tilesmith::elementary
