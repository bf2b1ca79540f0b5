// The language's operations as LLVM IR, alike for scalars and vectors.
//
// In registers a bool is an i1, and an f16 or a bf16 is the float of the same value: each operation
// is done in f32 and rounded. For + - * / and sqrt that gives the correctly rounded result.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>
#include <span>

#include "ir/expr.h"

namespace tilesmith {

using Builder = llvm::IRBuilder<>;

llvm::Type* register_type(Builder& builder, Type type);
llvm::Type* memory_type(Builder& builder, Type type);
llvm::Value* from_memory(Builder& builder, Type type, llvm::Value* stored);
llvm::Value* to_memory(Builder& builder, Type type, llvm::Value* value);
/// The nearest f16 or bf16 to a float. Other types are left as they are.
llvm::Value* rounded(Builder& builder, Type type, llvm::Value* value);
llvm::Value* convert(Builder& builder, Type from, Type to, llvm::Value* value);

/// Emits `then` where the scalar `condition` holds, and `otherwise` where it does not. If they
/// return values, returns the one that was computed.
llvm::Value* emit_branches(Builder& builder, llvm::Value* condition,
                           const std::function<llvm::Value*()>& then,
                           const std::function<llvm::Value*()>& otherwise);

/// Any operator but `select`, on operands of `type`. Nothing traps and nothing is poison, whatever
/// the operands, so lanes that are masked off may hold anything.
llvm::Value* operate(Builder& builder, Op op, Type type, std::span<llvm::Value* const> operands);

}  // namespace tilesmith
