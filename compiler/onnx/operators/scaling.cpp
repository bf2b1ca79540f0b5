#include "onnx/operators/scaling.h"

#include "onnx/operators/indexing.h"
#include "onnx/operators/reduction.h"

namespace tilesmith {

double shrinking_factor(Type type) {
  return type == Type::F64 ? 0x1p-620 : 0x1p-80;
}

Expr scale_for_squares(Expr peak, Scaling scaling) {
  const auto number = [&](double value) { return literal_like(peak, value); };
  // The squares of 2^30 such values still fit.
  const double large = peak.type() == Type::F64 ? 0x1p400 : 0x1p48;
  const double factor = shrinking_factor(peak.type());
  const Expr otherwise = scaling == Scaling::Down
                             ? number(1)
                             : select(lt(peak, number(1 / large)), number(1 / factor), 1);
  return select(gt(peak, number(large)), number(factor), otherwise);
}

Value scale_for_squares(NodeContext& node, const Value& x, const std::vector<bool>& reduced,
                        Scaling scaling) {
  const Value peak = reduce_axes(node, x.shape, Reducer::Maximum, reduced, true,
                                 [&](Indices i) { return make(Op::Abs, {x[i]}); });
  return node.compute(peak.shape, [&](Indices i) { return scale_for_squares(peak[i], scaling); });
}

}  // namespace tilesmith
