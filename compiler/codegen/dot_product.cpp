// Selects VNNI's vpdpbusd for `acc + i32(u8) * i32(i8) + ...` with four such products, which is
// what the 8-bit intrinsics lower to. The sum wraps, so its order does not matter.

#include <llvm/IR/IntrinsicsX86.h>

#include "arith/analyzer.h"
#include "codegen/emit_expr.h"
#include "ir/build.h"

namespace tilesmith {
namespace {

bool widens(Expr e, Type from) {
  return e.op() == Op::Cast && e[0].type() == from;
}

/// Loads of one element and the three after it.
bool are_adjacent(std::span<const Expr, 4> loads) {
  for (int k = 0; k < 4; ++k) {
    if (loads[k].op() != Op::Load || loads[k].tensor() != loads[0].tensor() ||
        !Analyzer().simplify(loads[k][0] - loads[0][0]).is(k)) {
      return false;
    }
  }
  return true;
}

}  // namespace

llvm::Value* ExprEmitter::emit_interleaved(std::span<const Expr, 4> bytes) {
  const unsigned count = active_.count;
  if (active_.mask == nullptr && are_adjacent(bytes)) {
    const Lanes first = emit(bytes[0][0]);
    const Storage& storage = frame_.buffers.at(bytes[0].tensor());
    if (first.stride == 4) return load(b_, storage, {first.value, 1}, {.count = 4 * count});
    if (first.is_uniform()) {
      return b_.CreateVectorSplat(
          count,
          b_.CreateBitCast(load(b_, storage, {first.value, 1}, {.count = 4}), b_.getInt32Ty()));
    }
  }
  llvm::Type* words = llvm::FixedVectorType::get(b_.getInt32Ty(), count);
  llvm::Value* packed = llvm::Constant::getNullValue(words);
  for (uint64_t k = 0; k < 4; ++k)
    packed = b_.CreateOr(packed, b_.CreateShl(b_.CreateZExt(emit_vector(bytes[k]), words), 8 * k));
  return packed;
}

llvm::Value* ExprEmitter::emit_dot_product(Expr e) {
  const unsigned count = active_.count;
  if (!features_.byte_dot_product || e.type() != Type::I32 ||
      (count != 4 && count != 8 && count != 16))
    return nullptr;
  std::array<Expr, 4> unsigned_bytes;
  std::array<Expr, 4> signed_bytes;
  for (size_t k = 4; k-- > 0; e = e[0]) {
    if (e.op() != Op::Add || e[1].op() != Op::Mul) return nullptr;
    const Expr product = e[1];
    const size_t side = widens(product[0], Type::U8) ? 0 : 1;
    if (!widens(product[side], Type::U8) || !widens(product[1 - side], Type::I8)) return nullptr;
    unsigned_bytes[k] = product[side][0];
    signed_bytes[k] = product[1 - side][0];
  }

  const auto id = count == 4   ? llvm::Intrinsic::x86_avx512_vpdpbusd_128
                  : count == 8 ? llvm::Intrinsic::x86_avx512_vpdpbusd_256
                               : llvm::Intrinsic::x86_avx512_vpdpbusd_512;
  llvm::Function* instruction =
      llvm::Intrinsic::getOrInsertDeclaration(b_.GetInsertBlock()->getModule(), id);
  llvm::Type* operand = instruction->getArg(1)->getType();
  return b_.CreateCall(instruction,
                       {emit_vector(e), b_.CreateBitCast(emit_interleaved(unsigned_bytes), operand),
                        b_.CreateBitCast(emit_interleaved(signed_bytes), operand)});
}

}  // namespace tilesmith
