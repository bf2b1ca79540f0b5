// 4-bit integers. They are stored two to a `u8`, the earlier one in the low half, and are read as
// `i8` or `u8`. So the rest of the compiler sees only bytes and operations on bits.
//
//   const W: u4[8]     W[k]     =>     const W: u8[4]     bitand(shr(W[k // 2], u8(k % 2) * 4), 15)

#pragma once

#include "ir/array.h"
#include "ir/expr.h"

namespace tilesmith {

/// The half of `byte` that holds the element at `index`, as `read_as`.
Expr nibble_of(Expr byte, Expr index, Type read_as);

/// One byte of the low four bits of each.
Expr packed_nibbles(Expr first, Expr second);

/// Likewise for each pair along the last axis, whose extent is even.
Array packed_nibbles(const Array& values);

}  // namespace tilesmith
