// The language has arithmetic and no operations on bits. So a shift multiplies or divides by a
// power of two, and the others look up each pair of bytes in a table.
//
// output Y[i<8]: u16 = sum(r<2; u16(And[index(u8(A[i] // Unit[r])), index(u8(B[i] // Unit[r]))])
//                               * Unit[r])

#include "onnx/operators/elementwise.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

Type unsigned_like(Type type) {
  for (const Type candidate : {Type::U8, Type::U16, Type::U32}) {
    if (size_of(candidate) == size_of(type)) return candidate;
  }
  return Type::U64;
}

/// 1, and each further power of `2^step` that an unsigned `type` holds.
Value powers_of_two(NodeContext& node, Type type, int step) {
  Array powers(type, {8 * size_of(type) / step});
  for (int64_t k = 0; k < powers.size(); ++k) {
    powers.set_int(k, static_cast<int64_t>(uint64_t{1} << (k * step)));
  }
  return node.builder().constant(powers);
}

template <class Operation>
Outputs by_bytes(NodeContext& node) {
  Array results(Type::U8, {256, 256});
  for (int64_t pair = 0; pair < results.size(); ++pair) {
    results.set_int(pair, Operation()(pair / 256, pair % 256));
  }
  const Value table = node.builder().constant(results);
  const Value a = node.input(0, Domain::Integer);
  const Value b = node.input_like(1, 0);
  const Value units = powers_of_two(node, unsigned_like(a.type), 8);
  const Extents shape = broadcast_shape(a.shape, b.shape);
  const Value bits = node.reduce(shape, Reducer::Sum, units.shape, [&](Indices i, Indices r) {
    const auto byte_of = [&](const Value& x) {
      const Expr shifted = floordiv(as_type(units.type, broadcast(x, shape, i)), units[r]);
      return cast(Type::Index, as_type(Type::U8, shifted));
    };
    return as_type(units.type, table[std::array{byte_of(a), byte_of(b)}]) * units[r];
  });
  return {node.converted(bits, a.type)};
}

Expr complement(Expr x) {
  return -x - 1;
}

Outputs bitwise_not(NodeContext& node) {
  return map(node, Domain::Integer, complement);
}

/// A count that is negative, or not less than the width, shifts every bit out.
Outputs shift(NodeContext& node) {
  required(node.attribute<std::string>("direction"), "direction");
  const bool left = node.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  const std::vector<Value> values = operands(node, Domain::Integer, 2);
  const Type type = values[0].type;
  const Value powers = powers_of_two(node, unsigned_like(type), 1);
  const int64_t width = powers.shape[0].fixed();
  return zip(node, values, [&](Elements x) {
    const Expr count = as_type(powers.type, x[1]);
    const Expr power = powers[std::array{min(cast(Type::Index, count), width - 1)}];
    const auto shifted = [&](Expr value) {
      const Expr bits = as_type(powers.type, value);
      return as_type(type,
                     select(lt(count, width), left ? bits * power : floordiv(bits, power), 0));
    };
    if (left || !is_signed(type)) return shifted(x[0]);
    return select(lt(x[0], 0), complement(shifted(complement(x[0]))), shifted(x[0]));
  });
}

constexpr auto bitwise_family = std::to_array<OnnxOperator>({
    {"BitShift", shift},
    {"BitwiseAnd", by_bytes<std::bit_and<>>},
    {"BitwiseNot", bitwise_not},
    {"BitwiseOr", by_bytes<std::bit_or<>>},
    {"BitwiseXor", by_bytes<std::bit_xor<>>},
});

}  // namespace

std::span<const OnnxOperator> bitwise_operators() {
  return bitwise_family;
}

}  // namespace tilesmith
