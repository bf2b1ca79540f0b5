#include "codegen/lanes.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <bit>

#include "codegen/patterns.h"

namespace tilesmith {
namespace {

using llvm::Value;

constexpr int64_t permuted_lanes = 16;
constexpr unsigned table_lanes = 64;

class Accessor {
 public:
  Accessor(Builder& builder, const Storage& storage)
      : b_(builder),
        storage_(storage),
        element_(memory_type(builder, storage.type)),
        alignment_(size_of(storage.type)) {}

  llvm::Type* vector_of(int64_t count) const { return llvm::FixedVectorType::get(element_, count); }

  /// Not `inbounds`: the first lane of a masked access may lie outside the buffer.
  Value* address(Value* offset, int64_t further = 0) {
    Value* first = b_.CreateGEP(element_, storage_.base, offset);
    return further == 0 ? first : b_.CreateConstGEP1_64(element_, first, further);
  }

  Value* read(Value* pointer) { return read(element_, pointer, nullptr); }

  Value* read(llvm::Type* type, Value* pointer, Value* mask) {
    Value* zero = llvm::Constant::getNullValue(type);
    if (pointer->getType()->isVectorTy())
      return tagged(b_.CreateMaskedGather(type, pointer, alignment_, mask, zero));
    if (mask != nullptr) return tagged(b_.CreateMaskedLoad(type, pointer, alignment_, mask, zero));
    return tagged(b_.CreateAlignedLoad(type, pointer, alignment_));
  }

  void write(Value* value, Value* pointer, Value* mask) {
    if (pointer->getType()->isVectorTy()) {
      tagged(b_.CreateMaskedScatter(value, pointer, alignment_, mask));
    } else if (mask != nullptr) {
      tagged(b_.CreateMaskedStore(value, pointer, alignment_, mask));
    } else {
      tagged(b_.CreateAlignedStore(value, pointer, alignment_));
    }
  }

  Value* read(const Pattern& pattern, const ActiveLanes& active) {
    Value* lanes = llvm::Constant::getNullValue(vector_of(active.count));
    for (const Pattern::Window& window : pattern.windows) {
      Value* elements = read(vector_of(window.size), address(pattern.base, window.first),
                             window.is_within ? nullptr : mask_of(window, active));
      std::vector<int> sides(active.count);
      for (unsigned lane = 0; lane < active.count; ++lane)
        sides[lane] = static_cast<int>(window.picks[lane] < 0 ? lane : lane + active.count);
      lanes = b_.CreateShuffleVector(lanes, b_.CreateShuffleVector(elements, window.picks), sides);
    }
    return lanes;
  }

  void write(Value* value, const Pattern& pattern, const ActiveLanes& active) {
    for (const Pattern::Window& window : pattern.windows) {
      write(b_.CreateShuffleVector(value, lanes_of(window, -1)),
            address(pattern.base, window.first), mask_of(window, active));
    }
  }

  /// For all 16 lanes of 32 bits, with AVX-512. Where they turn out to lie between the first and
  /// the last, and those within two vectors, as when an image is resized, a permutation picks them.
  Value* read_or_gather(Value* offsets) {
    const auto [shared, own] = shared_and_own(b_, offsets);
    Value* first = b_.CreateExtractElement(own, uint64_t{0});
    Value* distances = b_.CreateSub(own, b_.CreateVectorSplat(permuted_lanes, first));
    Value* span = b_.CreateExtractElement(distances, permuted_lanes - 1);
    Value* is_near = b_.CreateAnd(b_.CreateICmpULT(span, b_.getInt64(2 * permuted_lanes)),
                                  b_.CreateAndReduce(b_.CreateICmpULE(
                                      distances, b_.CreateVectorSplat(permuted_lanes, span))));
    llvm::Type* vector = vector_of(permuted_lanes);
    const auto permuted = [&] {
      llvm::Type* words = vector->getWithNewType(b_.getInt32Ty());
      Value* wanted = b_.CreateSub(b_.CreateShl(b_.getInt64(2), span), b_.getInt64(1));
      const auto half = [&](int64_t start) {
        Value* mask = b_.CreateTrunc(b_.CreateLShr(wanted, start), b_.getInt16Ty());
        return read(words, address(b_.CreateAdd(shared, first), start),
                    b_.CreateBitCast(mask, vector->getWithNewType(b_.getInt1Ty())));
      };
      return b_.CreateBitCast(
          b_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512, {},
                             {half(0), b_.CreateTrunc(distances, words), half(permuted_lanes)}),
          vector);
    };
    return emit_branches(b_, is_near, permuted,
                         [&] { return read(vector, address(offsets), nullptr); });
  }

  /// From a byte table. Every offset picks some element, so no lane needs a mask.
  Value* look_up(Value* offsets, unsigned count) {
    llvm::Type* vector = vector_of(table_lanes);
    Value* picks =
        b_.CreateShuffleVector(b_.CreateTrunc(offsets, vector_of(count)),
                               llvm::createSequentialMask(0, count, table_lanes - count));
    const auto half = [&](int64_t start) {
      return b_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_qi_512, {},
                                {read(vector, address(b_.getInt64(start)), nullptr), picks,
                                 read(vector, address(b_.getInt64(start + table_lanes)), nullptr)});
    };
    Value* high = half(2 * int64_t{table_lanes});
    return b_.CreateShuffleVector(b_.CreateSelect(b_.CreateIsNeg(picks), high, half(0)),
                                  llvm::createSequentialMask(0, count, 0));
  }

 private:
  /// For each element of the window, a lane that has it, or else `none`.
  static std::vector<int> lanes_of(const Pattern::Window& window, int none) {
    std::vector<int> lanes(window.size, none);
    for (int lane = 0; lane < std::ssize(window.picks); ++lane) {
      if (window.picks[lane] >= 0) lanes[window.picks[lane]] = lane;
    }
    return lanes;
  }

  Value* mask_of(const Pattern::Window& window, const ActiveLanes& active) {
    Value* mask =
        active.mask != nullptr ? active.mask : b_.CreateVectorSplat(active.count, b_.getTrue());
    return b_.CreateShuffleVector(mask, llvm::Constant::getNullValue(mask->getType()),
                                  lanes_of(window, static_cast<int>(active.count)));
  }

  Value* tagged(llvm::Instruction* access) const {
    access->setMetadata(llvm::LLVMContext::MD_tbaa, storage_.alias_tag);
    return access;
  }

  Builder& b_;
  const Storage& storage_;
  llvm::Type* element_;
  llvm::Align alignment_;
};

/// LLVM would cut such a vector into a piece for each bit of its length, where one mask will do.
bool is_ragged(const Storage& storage, const ActiveLanes& active) {
  return storage.takes_masks && active.count > 2 && !std::has_single_bit(active.count);
}

}  // namespace

Value* as_vector(Builder& builder, const Lanes& lanes, unsigned count) {
  if (lanes.is_vector()) return lanes.value;
  Value* splat = builder.CreateVectorSplat(count, lanes.value);
  if (lanes.stride == 0) return splat;
  std::vector<uint64_t> steps(count);
  for (unsigned lane = 0; lane < count; ++lane)
    steps[lane] = lane * static_cast<uint64_t>(lanes.stride);
  return builder.CreateAdd(splat, llvm::ConstantDataVector::get(builder.getContext(), steps));
}

Value* load(Builder& builder, const Storage& storage, const Lanes& offset,
            const ActiveLanes& active) {
  Accessor memory(builder, storage);
  if (offset.is_uniform()) return memory.read(memory.address(offset.value));
  const int64_t count = active.count;
  const int64_t stride = offset.stride;
  llvm::Type* vector = memory.vector_of(count);
  if (stride == 1 && !is_ragged(storage, active))
    return memory.read(vector, memory.address(offset.value), active.mask);
  // One mask cannot say that either of two lanes wants an element.
  const bool is_certain = active.mask == nullptr || llvm::isa<llvm::Constant>(active.mask);
  if (const auto pattern = pattern_of(builder, offset, active);
      pattern && (is_certain || !pattern->repeats))
    return memory.read(*pattern, active);
  if (offset.is_vector() && storage.is_byte_table && active.count <= table_lanes)
    return memory.look_up(offset.value, active.count);
  if (offset.is_vector() && storage.takes_masks && active.mask == nullptr &&
      count == permuted_lanes && size_of(storage.type) == 4)
    return memory.read_or_gather(offset.value);
  if (offset.is_vector() || active.mask != nullptr) {
    return memory.read(vector, memory.address(as_vector(builder, offset, count)), active.mask);
  }
  Value* lanes = llvm::PoisonValue::get(vector);
  for (int64_t lane = 0; lane < count; ++lane) {
    lanes = builder.CreateInsertElement(
        lanes, memory.read(memory.address(offset.value, lane * stride)), lane);
  }
  return lanes;
}

void store(Builder& builder, const Storage& storage, const Lanes& offset, Value* stored,
           const ActiveLanes& active) {
  Accessor memory(builder, storage);
  if (!stored->getType()->isVectorTy())
    return memory.write(stored, memory.address(offset.value), nullptr);
  if (offset.stride == 1 && !is_ragged(storage, active))
    return memory.write(stored, memory.address(offset.value), active.mask);
  if (const auto pattern = storage.takes_masks ? pattern_of(builder, offset, active) : std::nullopt;
      pattern && !pattern->repeats)
    return memory.write(stored, *pattern, active);
  if (offset.is_vector() || active.mask != nullptr) {
    return memory.write(stored, memory.address(as_vector(builder, offset, active.count)),
                        active.mask);
  }
  for (int64_t lane = 0; lane < active.count; ++lane) {
    memory.write(builder.CreateExtractElement(stored, lane),
                 memory.address(offset.value, lane * offset.stride), nullptr);
  }
}

}  // namespace tilesmith
