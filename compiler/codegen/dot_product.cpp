// Selects instructions for `total + i32(a0) * i32(b0) + ...` with four products of bytes, which is
// what the 8-bit intrinsics lower to. The sum wraps, so its order does not matter.
//
//   x86 with VNNI    vpdpbusd
//   other x86        two vpmaddwd. vpmaddubsw would be quicker, but it saturates.
//   Arm              sdot, udot or usdot
//
// Likewise vdpbf16ps, for two products of bf16 that are flushed as it flushes them.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <bit>

#include "arith/analyzer.h"
#include "codegen/emit_expr.h"
#include "ir/flushed.h"

namespace tilesmith {
namespace {

using llvm::Value;

/// The lanes of the narrowest vector register.
constexpr unsigned fewest_dot_lanes = 4;

/// What is added to, and the loads on each side of the products, which fill 32 bits.
struct DotTerms {
  Expr total;
  std::array<std::vector<Expr>, 2> sides;

  Type type_of(size_t side) const { return sides[side][0].type(); }
};

std::optional<DotTerms> byte_terms_in(Expr e) {
  DotTerms dot = {.total = e};
  for (int term = 0; term < 4; ++term, dot.total = dot.total[0]) {
    if (dot.total.op() != Op::Add || dot.total[1].op() != Op::Mul) return std::nullopt;
    for (size_t side = 0; side < 2; ++side) {
      const Expr factor = dot.total[1][side];
      if (factor.op() != Op::Cast || (factor[0].type() != Type::U8 && factor[0].type() != Type::I8))
        return std::nullopt;
      if (term > 0 && factor[0].type() != dot.type_of(side)) return std::nullopt;
      dot.sides[side].insert(dot.sides[side].begin(), factor[0]);
    }
  }
  return dot;
}

std::optional<DotTerms> bf16_terms_in(Expr e) {
  DotTerms dot = {.total = e};
  for (int term = 0; term < 2; ++term, dot.total = dot.total[2]) {
    if (dot.total.op() != Op::MulAdd) return std::nullopt;
    for (size_t side = 0; side < 2; ++side) {
      const Expr factor = flushed_in(dot.total[side]);
      if (!factor) return std::nullopt;
      dot.sides[side].insert(dot.sides[side].begin(), factor);
    }
  }
  return dot;
}

/// Loads of one element and those after it.
bool are_adjacent(std::span<const Expr> loads) {
  for (int k = 0; k < std::ssize(loads); ++k) {
    if (loads[k].op() != Op::Load || loads[k].tensor() != loads[0].tensor() ||
        !Analyzer().simplify(loads[k][0] - loads[0][0]).is(k)) {
      return false;
    }
  }
  return true;
}

unsigned lanes_in(Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

/// `count` lanes from `first` on. Those beyond the end are zeros.
Value* lanes_from(Builder& b, Value* vector, unsigned first, unsigned count) {
  std::vector<int> picks(count);
  for (unsigned lane = 0; lane < count; ++lane)
    picks[lane] = static_cast<int>(std::min(first + lane, lanes_in(vector)));
  return b.CreateShuffleVector(vector, llvm::Constant::getNullValue(vector->getType()), picks);
}

/// One side of the products: a word in each lane, of elements of this type.
struct DotOperand {
  Value* words;
  Type type;
};

class DotInstructions {
 public:
  DotInstructions(Builder& builder, const Cpu& cpu, Type totals)
      : b_(builder),
        cpu_(cpu),
        takes_bytes_(totals == Type::I32),
        is_x86_(cpu.architecture == Architecture::X86),
        has_vnni_(cpu.has("avxvnni") || (cpu.has("avx512vnni") && cpu.has("avx512vl"))) {}

  bool exist() const {
    if (takes_bytes_) return is_x86_ || cpu_.has("dotprod");
    return cpu_.has("avx512bf16") && cpu_.has("avx512vl");
  }

  /// For any number of lanes. What follows from `y` alone is the same in each row of a tile.
  Value* add(Value* totals, DotOperand x, DotOperand y) const {
    const unsigned count = lanes_in(totals);
    const unsigned width = std::clamp(std::bit_ceil(count), fewest_dot_lanes, most_lanes());
    std::vector<Value*> registers;
    for (unsigned first = 0; first < count; first += width) {
      const auto part = [&](Value* whole) { return lanes_from(b_, whole, first, width); };
      registers.push_back(
          add_in_register(part(totals), {part(x.words), x.type}, {part(y.words), y.type}));
    }
    return lanes_from(
        b_, registers.size() == 1 ? registers[0] : llvm::concatenateVectors(b_, registers), 0,
        count);
  }

 private:
  unsigned most_lanes() const {
    if (!takes_bytes_ || cpu_.has(has_vnni_ ? "avx512vnni" : "avx512bw")) return 16;
    return cpu_.has("avx2") ? 8 : fewest_dot_lanes;
  }

  /// The one of `by_width`, for 4, 8 and 16 lanes, that fits. It takes the words as they are.
  Value* call_x86(std::array<llvm::Intrinsic::ID, 3> by_width, std::vector<Value*> operands) const {
    llvm::Function* instruction = llvm::Intrinsic::getOrInsertDeclaration(
        b_.GetInsertBlock()->getModule(), by_width[lanes_in(operands[0]) / 8]);
    for (unsigned i = 0; i < operands.size(); ++i)
      operands[i] = b_.CreateBitCast(operands[i], instruction->getArg(i)->getType());
    return b_.CreateCall(instruction, operands);
  }

  Value* add_in_register(Value* totals, DotOperand x, DotOperand y) const {
    using namespace llvm::Intrinsic;
    if (!takes_bytes_) {
      return call_x86(
          {x86_avx512bf16_dpbf16ps_128, x86_avx512bf16_dpbf16ps_256, x86_avx512bf16_dpbf16ps_512},
          {totals, x.words, y.words});
    }
    if (is_x86_ && !has_vnni_) return add_as_halves(totals, x, y);
    const bool is_mixed = x.type != y.type;
    if (is_x86_ ? !is_mixed : is_mixed && !cpu_.has("i8mm")) return add_flipped(totals, x, y);
    if (x.type == Type::I8) std::swap(x, y);
    if (is_x86_) {
      return call_x86({x86_avx512_vpdpbusd_128, x86_avx512_vpdpbusd_256, x86_avx512_vpdpbusd_512},
                      {totals, x.words, y.words});
    }
    llvm::Type* bytes = llvm::FixedVectorType::get(b_.getInt8Ty(), 4 * fewest_dot_lanes);
    const ID same_signs = x.type == Type::I8 ? aarch64_neon_sdot : aarch64_neon_udot;
    return b_.CreateIntrinsic(
        is_mixed ? aarch64_neon_usdot : same_signs, {totals->getType(), bytes},
        {totals, b_.CreateBitCast(x.words, bytes), b_.CreateBitCast(y.words, bytes)});
  }

  /// For signs that no instruction takes. A byte whose top bit is flipped, read in the other type,
  /// is its old value plus that of the top bit alone.
  Value* add_flipped(Value* totals, DotOperand x, DotOperand y) const {
    const Type other = x.type == Type::U8 ? Type::I8 : Type::U8;
    Value* top_bits = llvm::ConstantInt::get(totals->getType(), 0x80808080);
    Value* excess =
        add_in_register(llvm::Constant::getNullValue(totals->getType()), {top_bits, other}, y);
    return add_in_register(b_.CreateSub(totals, excess), {b_.CreateXor(x.words, top_bits), other},
                           y);
  }

  /// The even bytes and then the odd ones, each widened to 16 bits where it lies.
  Value* add_as_halves(Value* totals, DotOperand x, DotOperand y) const {
    using namespace llvm::Intrinsic;
    llvm::Type* halves = llvm::FixedVectorType::get(b_.getInt16Ty(), 2 * lanes_in(totals));
    for (const uint64_t shift : {8, 0}) {
      const auto widened = [&](DotOperand side) {
        Value* on_top = b_.CreateShl(b_.CreateBitCast(side.words, halves), shift);
        Value* wide = side.type == Type::I8 ? b_.CreateAShr(on_top, 8) : b_.CreateLShr(on_top, 8);
        return b_.CreateBitCast(wide, totals->getType());
      };
      totals = b_.CreateAdd(
          totals, call_x86({x86_sse2_pmadd_wd, x86_avx2_pmadd_wd, x86_avx512_pmaddw_d_512},
                           {widened(x), widened(y)}));
    }
    return totals;
  }

  Builder& b_;
  const Cpu& cpu_;
  bool takes_bytes_;
  bool is_x86_;
  bool has_vnni_;
};

}  // namespace

Value* ExprEmitter::emit_interleaved(std::span<const Expr> loads) {
  const unsigned count = active_.count;
  const auto group = static_cast<unsigned>(loads.size());
  llvm::Type* words = llvm::FixedVectorType::get(b_.getInt32Ty(), count);
  if (are_adjacent(loads)) {
    const Lanes first = emit(loads[0][0]);
    const Storage& storage = frame_.buffers.at(loads[0].tensor());
    if (first.is_uniform()) {
      Value* word = load(b_, storage, {first.value, 1}, {.count = group});
      return b_.CreateVectorSplat(count, b_.CreateBitCast(word, b_.getInt32Ty()));
    }
    if (first.stride == group) {
      ActiveLanes elements = {.count = group * count};
      if (active_.mask != nullptr) {
        elements.mask =
            b_.CreateShuffleVector(active_.mask, llvm::createReplicatedMask(group, count));
      }
      return b_.CreateBitCast(load(b_, storage, {first.value, 1}, elements), words);
    }
  }
  Value* packed = llvm::Constant::getNullValue(words);
  for (uint64_t k = 0; k < group; ++k) {
    Value* element = to_memory(b_, loads[k].type(), emit_vector(loads[k]));
    packed = b_.CreateOr(packed, b_.CreateShl(b_.CreateZExt(element, words), 32 / group * k));
  }
  return packed;
}

Value* ExprEmitter::emit_dot_product(Expr e) {
  if (active_.count == 1) return nullptr;
  const std::optional<DotTerms> dot = e.type() == Type::I32 ? byte_terms_in(e) : bf16_terms_in(e);
  if (!dot) return nullptr;
  const DotInstructions instructions(b_, cpu_, e.type());
  if (!instructions.exist()) return nullptr;
  DotOperand x = {emit_interleaved(dot->sides[0]), dot->type_of(0)};
  DotOperand y = {emit_interleaved(dot->sides[1]), dot->type_of(1)};
  if (llvm::isSplatValue(y.words)) std::swap(x, y);
  return instructions.add(emit_vector(dot->total), x, y);
}

}  // namespace tilesmith
