#include "codegen/operations.h"

#include <llvm/IR/Module.h>

#include "codegen/elementary/elementary.h"
#include "support/error.h"

namespace tilesmith {
namespace {

using llvm::Value;

/// `min` or `max`. It passes on a NaN, and leaves the order of zeros open.
Value* extreme(Builder& b, Op op, Value* x, Value* y) {
  // x86's instruction gives its second operand if either is NaN. Spelt so, the test of the first
  // becomes that instruction's mask, which saves one of three.
  if (b.GetInsertBlock()->getModule()->getTargetTriple().isX86() && !llvm::isa<llvm::Constant>(x) &&
      !llvm::isa<llvm::Constant>(y)) {
    Value* wins = op == Op::Min ? b.CreateFCmpOLT(x, y) : b.CreateFCmpOGT(x, y);
    return b.CreateSelect(b.CreateFCmpORD(x, x), b.CreateSelect(wins, x, y), x);
  }
  llvm::FastMathFlags flags;
  flags.setNoSignedZeros();
  return b.CreateBinaryIntrinsic(
      op == Op::Min ? llvm::Intrinsic::minimum : llvm::Intrinsic::maximum, x, y, flags);
}

/// No arithmetic has a fast-math flag, so LLVM fuses only what is asked for here.
Value* operate_on_floats(Builder& b, Op op, Type type, Value* x, Value* y) {
  switch (op) {
    case Op::Neg: return b.CreateFNeg(x);
    case Op::Abs: return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
    case Op::Floor: return b.CreateUnaryIntrinsic(llvm::Intrinsic::floor, x);
    case Op::Ceil: return b.CreateUnaryIntrinsic(llvm::Intrinsic::ceil, x);
    case Op::Rint: return b.CreateUnaryIntrinsic(llvm::Intrinsic::roundeven, x);
    case Op::Add: return rounded(b, type, b.CreateFAdd(x, y));
    case Op::Sub: return rounded(b, type, b.CreateFSub(x, y));
    case Op::Mul: return rounded(b, type, b.CreateFMul(x, y));
    case Op::Div: return rounded(b, type, b.CreateFDiv(x, y));
    case Op::Sqrt: return rounded(b, type, b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x));
    case Op::Min:
    case Op::Max: return extreme(b, op, x, y);
    case Op::Lt: return b.CreateFCmpOLT(x, y);
    case Op::Le: return b.CreateFCmpOLE(x, y);
    case Op::Gt: return b.CreateFCmpOGT(x, y);
    case Op::Ge: return b.CreateFCmpOGE(x, y);
    case Op::Eq: return b.CreateFCmpOEQ(x, y);
    case Op::Ne: return b.CreateFCmpUNE(x, y);
    default: return rounded(b, type, emit_elementary(b, op, x, y));
  }
}

/// Truncating, by a divisor that cannot trap. No CPU divides a vector of integers, but below 2^52
/// no quotient of doubles rounds up to the next whole number.
Value* plain_division(Builder& b, bool wants_remainder, Type type, Value* x, Value* y) {
  using llvm::Instruction;
  const bool has_sign = is_signed(type);
  const auto one_by_one = [&] {
    const auto remainder = has_sign ? Instruction::SRem : Instruction::URem;
    const auto quotient = has_sign ? Instruction::SDiv : Instruction::UDiv;
    return b.CreateBinOp(wants_remainder ? remainder : quotient, x, y);
  };
  if (!x->getType()->isVectorTy() || llvm::isa<llvm::Constant>(y)) return one_by_one();
  const auto in_floats = [&] {
    llvm::Type* real =
        x->getType()->getWithNewType(size_of(type) <= 2 ? b.getFloatTy() : b.getDoubleTy());
    const auto there = has_sign ? Instruction::SIToFP : Instruction::UIToFP;
    Value* quotient = b.CreateCast(
        has_sign ? Instruction::FPToSI : Instruction::FPToUI,
        b.CreateFDiv(b.CreateCast(there, x, real), b.CreateCast(there, y, real)), x->getType());
    return wants_remainder ? b.CreateSub(x, b.CreateMul(quotient, y)) : quotient;
  };
  if (size_of(type) < 8) return in_floats();
  const auto size = [&](Value* value) {
    return has_sign ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, value, b.getFalse()) : value;
  };
  Value* fits = b.CreateICmpULT(b.CreateOr(size(x), size(y)),
                                llvm::ConstantInt::get(x->getType(), uint64_t{1} << 52));
  return emit_branches(b, b.CreateAndReduce(fits), in_floats, one_by_one);
}

/// Truncating, with x / 0 = 0, x % 0 = x and MIN / -1 = MIN. For a constant divisor the builder
/// folds all but the division away.
Value* divide(Builder& b, bool wants_remainder, Type type, Value* x, Value* y) {
  const auto number = [&](int64_t value) {
    return llvm::ConstantInt::getSigned(x->getType(), value);
  };
  const auto unless = [&](Value* special, Value* then, Value* otherwise) {
    const auto* known = llvm::dyn_cast<llvm::Constant>(special);
    return known != nullptr && known->isNullValue() ? otherwise
                                                    : b.CreateSelect(special, then, otherwise);
  };
  Value* by_zero = b.CreateIsNull(y);
  Value* divisor = unless(by_zero, number(1), y);
  Value* by_minus_one = is_signed(type) ? b.CreateICmpEQ(y, number(-1))
                                        : llvm::Constant::getNullValue(by_zero->getType());
  Value* plain =
      plain_division(b, wants_remainder, type, x, unless(by_minus_one, number(1), divisor));
  if (wants_remainder) return unless(by_zero, x, plain);
  return unless(by_zero, number(0), unless(by_minus_one, b.CreateNeg(x), plain));
}

/// LLVM's shifts are poison from the width on, where ours leave only the fill.
Value* shift(Builder& b, Op op, Type type, Value* x, Value* count) {
  Value* last = llvm::ConstantInt::get(x->getType(), (8 * size_of(type)) - 1);
  Value* fits = b.CreateICmpULE(count, last);
  count = b.CreateSelect(fits, count, last);
  if (op == Op::Shr && is_signed(type)) return b.CreateAShr(x, count);
  return b.CreateSelect(fits, op == Op::Shl ? b.CreateShl(x, count) : b.CreateLShr(x, count),
                        llvm::Constant::getNullValue(x->getType()));
}

Value* operate_on_integers(Builder& b, Op op, Type type, Value* x, Value* y) {
  using llvm::CmpInst;
  const bool has_sign = is_signed(type);
  switch (op) {
    case Op::Neg: return b.CreateNeg(x);
    case Op::Abs:
      return has_sign ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x, b.getFalse()) : x;
    case Op::Add: return b.CreateAdd(x, y);
    case Op::Sub: return b.CreateSub(x, y);
    case Op::Mul: return b.CreateMul(x, y);
    case Op::Min:
      return b.CreateBinaryIntrinsic(has_sign ? llvm::Intrinsic::smin : llvm::Intrinsic::umin, x,
                                     y);
    case Op::Max:
      return b.CreateBinaryIntrinsic(has_sign ? llvm::Intrinsic::smax : llvm::Intrinsic::umax, x,
                                     y);
    case Op::TruncDiv: return divide(b, false, type, x, y);
    case Op::TruncMod: return divide(b, true, type, x, y);
    case Op::FloorDiv:
    case Op::EucDiv:
    case Op::FloorMod:
    case Op::EucMod:
      invariant(!has_sign, "a signed floor or Euclidean division was not lowered");
      return divide(b, op == Op::FloorMod || op == Op::EucMod, type, x, y);
    case Op::Lt: return b.CreateICmp(has_sign ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT, x, y);
    case Op::Le: return b.CreateICmp(has_sign ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, x, y);
    case Op::Gt: return b.CreateICmp(has_sign ? CmpInst::ICMP_SGT : CmpInst::ICMP_UGT, x, y);
    case Op::Ge: return b.CreateICmp(has_sign ? CmpInst::ICMP_SGE : CmpInst::ICMP_UGE, x, y);
    case Op::Eq: return b.CreateICmpEQ(x, y);
    case Op::Ne: return b.CreateICmpNE(x, y);
    case Op::BitNot:
    case Op::Not: return b.CreateNot(x);
    case Op::BitAnd:
    case Op::And: return b.CreateAnd(x, y);
    case Op::BitOr:
    case Op::Or: return b.CreateOr(x, y);
    case Op::BitXor: return b.CreateXor(x, y);
    case Op::Shl:
    case Op::Shr: return shift(b, op, type, x, y);
    default: internal_error("no integer instruction for an operator");
  }
}

}  // namespace

Value* emit_branches(Builder& builder, Value* condition, const std::function<Value*()>& then,
                     const std::function<Value*()>& otherwise) {
  llvm::Function* function = builder.GetInsertBlock()->getParent();
  const auto new_block = [&](const char* name) {
    return llvm::BasicBlock::Create(builder.getContext(), name, function);
  };
  const std::array starts = {new_block("then"), new_block("else")};
  llvm::BasicBlock* join = new_block("join");
  builder.CreateCondBr(condition, starts[0], starts[1]);

  std::array<Value*, 2> values{};
  std::array<llvm::BasicBlock*, 2> ends{};
  for (size_t side = 0; side < 2; ++side) {
    builder.SetInsertPoint(starts[side]);
    values[side] = side == 0 ? then() : otherwise();
    ends[side] = builder.GetInsertBlock();
    builder.CreateBr(join);
  }
  builder.SetInsertPoint(join);
  if (values[0] == nullptr) return nullptr;
  llvm::PHINode* merged = builder.CreatePHI(values[0]->getType(), 2);
  for (size_t side = 0; side < 2; ++side) merged->addIncoming(values[side], ends[side]);
  return merged;
}

Value* operate(Builder& builder, Op op, Type type, std::span<Value* const> operands) {
  if (op == Op::Fma || op == Op::MulAdd) {
    const auto intrinsic = op == Op::Fma ? llvm::Intrinsic::fma : llvm::Intrinsic::fmuladd;
    return rounded(builder, type,
                   builder.CreateIntrinsic(intrinsic, {operands[0]->getType()},
                                           {operands[0], operands[1], operands[2]}));
  }
  return (is_float(type) ? operate_on_floats : operate_on_integers)(
      builder, op, type, operands.front(), operands.back());
}

}  // namespace tilesmith
