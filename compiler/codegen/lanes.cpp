#include "codegen/lanes.h"

namespace tilesmith {
namespace {

using llvm::Value;

/// Up to this stride, one wide load and a shuffle beat a load for each lane.
constexpr int64_t widest_shuffled_stride = 4;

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

 private:
  Value* tagged(llvm::Instruction* access) const {
    access->setMetadata(llvm::LLVMContext::MD_tbaa, storage_.alias_tag);
    return access;
  }

  Builder& b_;
  const Storage& storage_;
  llvm::Type* element_;
  llvm::Align alignment_;
};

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
  if (stride == 1) return memory.read(vector, memory.address(offset.value), active.mask);
  if (offset.is_vector() || active.mask != nullptr) {
    return memory.read(vector, memory.address(as_vector(builder, offset, count)), active.mask);
  }
  if (std::abs(stride) <= widest_shuffled_stride) {
    // From the lowest lane's element to the highest's, and so all inside the buffer.
    const int64_t lowest_lane = std::min<int64_t>(0, (count - 1) * stride);
    Value* span = memory.read(memory.vector_of(((count - 1) * std::abs(stride)) + 1),
                              memory.address(offset.value, lowest_lane), nullptr);
    std::vector<int> picks(count);
    for (int64_t lane = 0; lane < count; ++lane)
      picks[lane] = static_cast<int>((lane * stride) - lowest_lane);
    return builder.CreateShuffleVector(span, picks);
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
  if (offset.stride == 1) return memory.write(stored, memory.address(offset.value), active.mask);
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
