// Values and memory accesses in the lanes of a vector loop. Outside one there is a single lane.
#pragma once

#include "codegen/operations.h"

namespace tilesmith {

/// A vector, or else a scalar that stands for `value + lane * stride`. Only an index has a stride.
struct Lanes {
  llvm::Value* value = nullptr;
  int64_t stride = 0;

  bool is_vector() const { return value->getType()->isVectorTy(); }
  bool is_uniform() const { return !is_vector() && stride == 0; }
};

/// Code runs only while some lane is active, so an access that is the same in all needs no mask.
struct ActiveLanes {
  unsigned count = 1;
  llvm::Value* mask = nullptr;  ///< Null if all are active.
};

struct Storage {
  llvm::Value* base = nullptr;
  Type type = Type::F32;
  llvm::MDNode* alias_tag = nullptr;  ///< Storage with different tags never overlaps.
  /// Whether masks are cheap, and do not keep it out of registers as they would a stack slot.
  bool takes_masks = false;
  /// Whether it is 256 bytes, which the CPU can hold in four vectors and permute.
  bool is_byte_table = false;
};

llvm::Value* as_vector(Builder& builder, const Lanes& lanes, unsigned count);

/// The elements at `offset`, as they are in memory.
llvm::Value* load(Builder& builder, const Storage& storage, const Lanes& offset,
                  const ActiveLanes& active);
void store(Builder& builder, const Storage& storage, const Lanes& offset, llvm::Value* stored,
           const ActiveLanes& active);

}  // namespace tilesmith
