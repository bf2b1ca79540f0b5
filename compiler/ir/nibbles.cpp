#include "ir/nibbles.h"

#include "ir/build.h"

namespace tilesmith {

Expr nibble_of(Expr byte, Expr index, Type read_as) {
  const Expr half = binary(Op::Shr, byte, cast(Type::U8, floormod(index, 2)) * 4);
  if (read_as == Type::U8) return binary(Op::BitAnd, half, 15);
  return binary(Op::Shr, cast(read_as, binary(Op::Shl, half, 4)), 4);
}

Expr packed_nibbles(Expr first, Expr second) {
  return binary(Op::BitOr, binary(Op::BitAnd, as_type(Type::U8, first), 15),
                binary(Op::Shl, as_type(Type::U8, second), 4));
}

Array packed_nibbles(const Array& values) {
  Shape shape = values.shape();
  shape.back() /= 2;
  Array bytes(Type::U8, shape);
  for (int64_t i = 0; i < bytes.size(); ++i)
    bytes.set_int(i, (values.int_at(2 * i) & 15) | ((values.int_at((2 * i) + 1) & 15) << 4));
  return bytes;
}

}  // namespace tilesmith
