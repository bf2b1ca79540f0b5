#include "codegen/elementary.h"

#include <numbers>

namespace tilesmith {
namespace {

using llvm::Value;

// Each polynomial is a minimax fit for the error of the final result, lowest power first.
// `bench-elementary` tries the three functions on every f32.

/// (exp(r) - 1 - r) / r^2, for |r| up to log(2) / 2.
constexpr std::array exp_terms = {0.49999994F, 0.166665211F, 0.0416682623F, 0.00836867187F,
                                  0.00138209655F};
/// (tanh(x) - x) / x^3, in powers of x^2, for |x| up to 0.625.
constexpr std::array tanh_terms = {-0.333332807F, 0.133314058F, -0.0537365153F, 0.0206281673F,
                                   -0.0056922962F};
/// (erf(x) - x) / x, in powers of x^2, for |x| up to 1.
constexpr std::array erf_terms = {0.128379121F,   -0.37612322F,   0.112801455F,
                                  -0.0267102756F, 0.00491627585F, -0.000562592351F};
/// log(1 - erf(x)), in powers of x - 1, for x from 1 to 4.
constexpr std::array erf_tail_terms = {-1.84960556F,   -2.63896036F,   -0.843213022F,
                                       -0.0410623848F, 0.00906295981F, -0.00116279733F};

/// A NaN fails every comparison here, and then passes through the arithmetic.
class Elementary {
 public:
  Elementary(Builder& builder, llvm::Type* floats)
      : b_(builder), floats_(floats), words_(floats->getWithNewType(builder.getInt32Ty())) {}

  Value* exp(Value* x, bool scales) {
    // Some CPUs take a hundred cycles to underflow, and masked scores of attention all would.
    Value* vanishes = b_.CreateFCmpOLT(x, number(-104));
    const auto [fraction, power] = exp_parts(b_.CreateSelect(vanishes, number(0), at_most(x, 89)));
    // Otherwise in two halves, since the result may be subnormal or infinite.
    Value* half = b_.CreateAShr(power, 1);
    Value* result = scales ? b_.CreateLdexp(fraction, power)
                           : b_.CreateFMul(b_.CreateFMul(fraction, two_to(half)),
                                           two_to(b_.CreateSub(power, half)));
    return b_.CreateSelect(vanishes, number(0), result);
  }

  Value* tanh(Value* x) {
    Value* size = at_most(abs(x), 10);
    Value* square = b_.CreateFMul(size, size);
    Value* near = multiply_add(b_.CreateFMul(polynomial(tanh_terms, square), square), size, size);
    Value* far = b_.CreateFSub(
        number(1),
        b_.CreateFDiv(number(2), b_.CreateFAdd(modest_exp(b_.CreateFAdd(size, size)), number(1))));
    return b_.CreateCopySign(b_.CreateSelect(b_.CreateFCmpOGT(size, number(0.625)), far, near), x);
  }

  Value* erf(Value* x) {
    Value* size = at_most(abs(x), 4);
    Value* near = multiply_add(polynomial(erf_terms, b_.CreateFMul(size, size)), size, size);
    Value* far = b_.CreateFSub(
        number(1), modest_exp(polynomial(erf_tail_terms, b_.CreateFSub(size, number(1)))));
    return b_.CreateCopySign(b_.CreateSelect(b_.CreateFCmpOGT(size, number(1)), far, near), x);
  }

 private:
  Value* number(double value) const { return llvm::ConstantFP::get(floats_, value); }
  Value* abs(Value* x) { return b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }
  Value* at_most(Value* x, double limit) {
    return b_.CreateSelect(b_.CreateFCmpOLT(number(limit), x), number(limit), x);
  }
  Value* multiply_add(Value* x, Value* y, Value* z) {
    return b_.CreateIntrinsic(llvm::Intrinsic::fmuladd, {floats_}, {x, y, z});
  }

  Value* polynomial(std::span<const float> terms, Value* x) {
    Value* sum = number(terms.back());
    for (size_t i = terms.size() - 1; i-- > 0;) sum = multiply_add(sum, x, number(terms[i]));
    return sum;
  }

  /// For a power from -126 to 127.
  Value* two_to(Value* power) {
    return b_.CreateBitCast(
        b_.CreateShl(b_.CreateAdd(power, llvm::ConstantInt::get(words_, 127)), 23), floats_);
  }

  /// exp(x) as a fraction near 1 and a power of two, for |x| below 177.
  std::pair<Value*, Value*> exp_parts(Value* x) {
    // Adding this rounds to a whole number, which is then in the low bits.
    Value* shift = number(0x1.8p23);
    Value* shifted = multiply_add(x, number(std::numbers::log2e_v<float>), shift);
    Value* power = b_.CreateFSub(shifted, shift);
    // The first part of log(2) has so few bits that its product with the power is exact.
    constexpr float ln2_high = 0x1.62e4p-1F;
    constexpr auto ln2_low = static_cast<float>(std::numbers::ln2 - ln2_high);
    Value* r = multiply_add(power, number(-ln2_low), multiply_add(power, number(-ln2_high), x));
    Value* excess = multiply_add(polynomial(exp_terms, r), b_.CreateFMul(r, r), r);
    return {b_.CreateFAdd(excess, number(1)),
            b_.CreateSub(b_.CreateBitCast(shifted, words_), b_.CreateBitCast(shift, words_))};
  }

  /// For |x| below 87.
  Value* modest_exp(Value* x) {
    const auto [fraction, power] = exp_parts(x);
    return b_.CreateFMul(fraction, two_to(power));
  }

  Builder& b_;
  llvm::Type* floats_;
  llvm::Type* words_;
};

}  // namespace

Value* emit_elementary(Builder& builder, Op op, Value* x) {
  if (!x->getType()->getScalarType()->isFloatTy()) return nullptr;
  Elementary functions(builder, x->getType());
  switch (op) {
    case Op::Exp: return functions.exp(x, /*scales=*/false);
    case Op::Tanh: return functions.tanh(x);
    case Op::Erf: return functions.erf(x);
    default: return nullptr;
  }
}

Value* emit_exp_by_scaling(Builder& builder, Value* x) {
  return Elementary(builder, x->getType()).exp(x, /*scales=*/true);
}

}  // namespace tilesmith
