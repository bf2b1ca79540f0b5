#include "codegen/lanes.h"

#include <bit>

#include "codegen/patterns.h"

namespace tilesmith {
namespace {

using llvm::Value;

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
