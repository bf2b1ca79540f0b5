// Expressions as LLVM IR.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "codegen/emit_kernel.h"
#include "codegen/lanes.h"
#include "ir/traverse.h"

namespace tilesmith {

/// What names mean at one place in a function. Ordered, so that a closure's layout is reproducible.
struct Frame {
  std::map<Expr, Lanes> variables;
  std::map<TensorName, Storage> buffers;
  ActiveLanes active;
  /// Loads that have been done ahead, as they are in memory.
  std::unordered_map<Expr, llvm::Value*> loaded;
};

/// `active`, less the lanes where the vector `condition` fails.
ActiveLanes narrowed(Builder& builder, const ActiveLanes& active, llvm::Value* condition);

/// For the expressions of one statement: it reuses what it has loaded.
class ExprEmitter {
 public:
  ExprEmitter(Builder& builder, const Frame& frame, const Cpu& cpu)
      : b_(builder), frame_(frame), cpu_(cpu), active_(frame.active) {}

  Lanes emit(Expr e);
  llvm::Value* emit_vector(Expr e) { return as_vector(b_, emit(e), active_.count); }

 private:
  const Lanes* find_emitted(Expr e) const;
  /// Whether emitting `e` would add a load.
  bool needs_load(Expr e, std::unordered_set<Expr>& seen) const;
  Lanes emit_new(Expr e);
  std::optional<Lanes> emit_linear(Expr e);
  Lanes emit_select(Expr e);
  /// One side of a select, which only `active` may evaluate.
  Lanes emit_guarded(Expr e, const ActiveLanes& active) const;
  /// Null unless `e` is a dot product's intrinsic written out, and the CPU has instructions for it.
  llvm::Value* emit_dot_product(Expr e);
  /// A word of 32 bits in each lane, that holds what these loads read, the first in its low bits.
  llvm::Value* emit_interleaved(std::span<const Expr> loads);

  Builder& b_;
  const Frame& frame_;
  const Cpu& cpu_;
  ActiveLanes active_;
  const ExprEmitter* outer_ = nullptr;
  std::unordered_map<Expr, Lanes> emitted_;
  std::shared_ptr<SharedSides> shared_sides_ = std::make_shared<SharedSides>();
};

}  // namespace tilesmith
