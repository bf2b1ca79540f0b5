#include "codegen/elementary/elementary.h"

#include "codegen/elementary/functions.h"
#include "support/error.h"

namespace tilesmith {
namespace elementary {

static Real apply(Op op, Real x, Real y) {
  switch (op) {
    case Op::Exp: return exp(x, /*scales=*/false);
    case Op::Expm1: return expm1(x);
    case Op::Tanh: return tanh(x);
    case Op::Erf: return erf(x);
    case Op::Log: return log(x);
    case Op::Log1p: return log1p(x);
    case Op::Sin:
    case Op::Cos: return sin_or_cos(op, x);
    case Op::Atan: return atan(x);
    // These two work in a wider type, and doubles have none.
    case Op::Pow: return x.is_double() ? call_library(op, {x, y}) : pow(x, y);
    case Op::Fmod: return x.is_double() ? call_library(op, {x, y}) : fmod(x, y, /*fuses=*/false);
    default: internal_error("no float instruction for an operator");
  }
}

}  // namespace elementary

llvm::Value* emit_elementary(Builder& builder, Op op, llvm::Value* x, llvm::Value* y) {
  return elementary::apply(op, {builder, x}, {builder, y}).value();
}

llvm::Value* emit_with_avx512(Builder& builder, Op op, llvm::Value* x, llvm::Value* y) {
  if (op == Op::Exp) return elementary::exp({builder, x}, /*scales=*/true).value();
  if (op == Op::Fmod) return elementary::fmod({builder, x}, {builder, y}, /*fuses=*/true).value();
  return nullptr;
}

}  // namespace tilesmith
