// The factors that a dot product of bf16 takes. Its instruction knows no subnormals, so a program
// says that it needs none by flushing them itself. See "Floats" in docs/language.md.
#pragma once

#include "ir/build.h"

namespace tilesmith {

/// `f32(select(abs(x) < 1.1754943508222875e-38, 0.0, x))`, for an `x` of bf16.
inline Expr flushed(Expr x) {
  Arena& arena = x.arena();
  const Expr is_subnormal = lt(make(Op::Abs, {x}), arena.floating(Type::BF16, 0x1p-126));
  return cast(Type::F32, select(is_subnormal, arena.floating(Type::BF16, 0), x));
}

/// The `x` of which `e` is that, or null.
inline Expr flushed_in(Expr e) {
  if (e.op() != Op::Cast || e[0].op() != Op::Select || e[0].type() != Type::BF16) return {};
  return e == flushed(e[0][2]) ? e[0][2] : Expr();
}

}  // namespace tilesmith
