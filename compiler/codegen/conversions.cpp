#include "codegen/operations.h"

namespace tilesmith {
namespace {

using llvm::Value;

/// `element`, or a vector of it if `like` is one.
llvm::Type* shaped(llvm::Type* element, Value* like) {
  return like->getType()->getWithNewType(element);
}

Value* integer(Value* like, int64_t value) {
  return llvm::ConstantInt::getSigned(like->getType(), value);
}

Value* bits_of(Builder& b, Value* single) {
  return b.CreateBitCast(single, shaped(b.getInt32Ty(), single));
}
Value* float_from(Builder& b, Value* bits) {
  return b.CreateBitCast(bits, shaped(b.getFloatTy(), bits));
}

// Rounding twice to nearest can miss the nearest value. It cannot if the first rounding is to odd
// and keeps two more bits than the second.

Value* to_float_rounding_to_odd(Builder& b, Value* wide) {
  Value* nearest = b.CreateFPTrunc(wide, shaped(b.getFloatTy(), wide));
  Value* back = b.CreateFPExt(nearest, wide->getType());
  Value* went_outwards = b.CreateFCmpOGT(b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, back),
                                         b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, wide));
  Value* bits = bits_of(b, nearest);
  Value* truncated = b.CreateSub(bits, b.CreateZExt(went_outwards, bits->getType()));
  return float_from(
      b, b.CreateOr(truncated, b.CreateZExt(b.CreateFCmpONE(back, wide), bits->getType())));
}

Value* to_double_rounding_to_odd(Builder& b, Type from, Value* value) {
  const bool is_signed_type = is_signed(from);
  if (size_of(from) == 8) {
    constexpr int64_t dropped = 0xfff;
    constexpr int64_t exact_below = int64_t{1} << 53;
    Value* size =
        is_signed_type ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, value, b.getFalse()) : value;
    Value* sticky = b.CreateAdd(b.CreateAnd(value, dropped), integer(value, dropped));
    Value* odd = b.CreateAnd(b.CreateOr(value, sticky), integer(value, ~dropped));
    value = b.CreateSelect(b.CreateICmpULT(size, integer(value, exact_below)), value, odd);
  }
  llvm::Type* wide = shaped(b.getDoubleTy(), value);
  return is_signed_type ? b.CreateSIToFP(value, wide) : b.CreateUIToFP(value, wide);
}

Value* to_float(Builder& b, Type from, Type to, Value* value) {
  if (to == Type::BF16 && is_integer(from) && size_of(from) >= 4) {
    return to_float(b, Type::F64, to, to_double_rounding_to_odd(b, from, value));
  }
  if (from == Type::F64 && size_of(to) == 2)
    return rounded(b, to, to_float_rounding_to_odd(b, value));
  // An integer that a float cannot hold exactly is infinite as an f16 either way.
  llvm::Type* type = shaped(register_type(b, to), value);
  return rounded(b, to,
                 is_float(from)    ? b.CreateFPCast(value, type)
                 : is_signed(from) ? b.CreateSIToFP(value, type)
                                   : b.CreateUIToFP(value, type));
}

/// LLVM's own saturating conversion takes the lanes of a vector one by one. The ends of a narrow
/// type are floats, so a clamp serves.
Value* to_narrow_integer(Builder& b, Type to, Value* value) {
  const auto number = [&](int64_t whole) {
    return llvm::ConstantFP::get(value->getType(), static_cast<double>(whole));
  };
  // A NaN takes the lower end, which is right where that is 0.
  Value* least = number(lowest(to));
  Value* most = number(highest(to));
  Value* clamped = b.CreateSelect(b.CreateFCmpOGT(value, least), value, least);
  clamped = b.CreateSelect(b.CreateFCmpOLT(clamped, most), clamped, most);
  Value* whole = b.CreateFPToSI(clamped, shaped(b.getInt32Ty(), value));
  if (is_signed(to))
    whole = b.CreateSelect(b.CreateFCmpORD(value, value), whole, integer(whole, 0));
  return b.CreateTrunc(whole, shaped(register_type(b, to), value));
}

}  // namespace

llvm::Type* register_type(Builder& builder, Type type) {
  if (type == Type::Bool) return builder.getInt1Ty();
  if (is_float(type)) return type == Type::F64 ? builder.getDoubleTy() : builder.getFloatTy();
  return builder.getIntNTy(8 * size_of(type));
}

llvm::Type* memory_type(Builder& builder, Type type) {
  return size_of(type) <= 2 ? builder.getIntNTy(8 * size_of(type)) : register_type(builder, type);
}

Value* from_memory(Builder& builder, Type type, Value* stored) {
  switch (type) {
    case Type::Bool: return builder.CreateIsNotNull(stored);
    case Type::F16:
      return builder.CreateFPExt(builder.CreateBitCast(stored, shaped(builder.getHalfTy(), stored)),
                                 shaped(builder.getFloatTy(), stored));
    case Type::BF16:
      return float_from(
          builder,
          builder.CreateShl(builder.CreateZExt(stored, shaped(builder.getInt32Ty(), stored)), 16));
    default: return stored;
  }
}

Value* to_memory(Builder& builder, Type type, Value* value) {
  llvm::Type* stored = shaped(memory_type(builder, type), value);
  switch (type) {
    case Type::Bool: return builder.CreateZExt(value, stored);
    case Type::F16:
      return builder.CreateBitCast(builder.CreateFPTrunc(value, shaped(builder.getHalfTy(), value)),
                                   stored);
    case Type::BF16: {
      // Adding just under half a unit, or half for an odd value, rounds ties to even.
      Value* bits = bits_of(builder, value);
      Value* half = builder.CreateAdd(builder.CreateAnd(builder.CreateLShr(bits, 16), 1),
                                      integer(bits, 0x7fff));
      Value* nearest = builder.CreateLShr(builder.CreateAdd(bits, half), 16);
      return builder.CreateTrunc(
          builder.CreateSelect(builder.CreateFCmpUNO(value, value), integer(bits, 0x7fc0), nearest),
          stored);
    }
    default: return value;
  }
}

Value* rounded(Builder& builder, Type type, Value* value) {
  return is_float(type) ? from_memory(builder, type, to_memory(builder, type, value)) : value;
}

Value* convert(Builder& builder, Type from, Type to, Value* value) {
  if (from == to) return value;
  if (is_float(to)) return to_float(builder, from, to, value);
  if (to == Type::Bool) {
    return is_float(from)
               ? builder.CreateFCmpUNE(value, llvm::Constant::getNullValue(value->getType()))
               : builder.CreateIsNotNull(value);
  }
  if (is_float(from) && size_of(to) <= 2) return to_narrow_integer(builder, to, value);
  llvm::Type* type = shaped(register_type(builder, to), value);
  if (is_float(from)) {
    return builder.CreateIntrinsic(
        is_signed(to) ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat,
        {type, value->getType()}, {value});
  }
  if (from == Type::U64 && to == Type::Index) {
    return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, value, integer(value, INT64_MAX));
  }
  return builder.CreateIntCast(value, type, is_signed(from));
}

}  // namespace tilesmith
