// output Y[n<2, c<8]: u16 = bitand(A[n, c], B[c])

#include "onnx/operators/elementwise.h"

namespace tilesmith {
namespace {

Outputs bit_shift(NodeContext& node) {
  required(node.attribute<std::string>("direction"), "direction");
  const bool left = node.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return left ? direct<Op::Shl>(node) : direct<Op::Shr>(node);
}

constexpr auto bitwise_family = std::to_array<OnnxOperator>({
    {"BitShift", bit_shift},
    {"BitwiseAnd", direct<Op::BitAnd>},
    {"BitwiseNot", direct<Op::BitNot>},
    {"BitwiseOr", direct<Op::BitOr>},
    {"BitwiseXor", direct<Op::BitXor>},
});

}  // namespace

std::span<const OnnxOperator> bitwise_operators() {
  return bitwise_family;
}

}  // namespace tilesmith
