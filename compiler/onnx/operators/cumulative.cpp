// Running sums and products. A scan rounds at each step, so floats run in f64.
//
// let Wide[t<128]: f64 = scan(t; select(t > 0, Wide[t - 1], 0.0) + f64(X[t]))
// output Y[t<128]: f32 = f32(Wide[t])

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

template <Reducer reducer>
Outputs cumulative(NodeContext& node) {
  const Value x = node.input(0, Domain::Number);
  scalar_in(node.input(1), "axis");
  const size_t axis = axis_in(node.integers_of(1)[0], x.rank());
  const bool is_exclusive = node.flag("exclusive");
  const bool is_reversed = node.flag("reverse");
  const auto in_order = [&](Indices i) {
    return with_index(i, axis,
                      is_reversed ? (x.shape[axis] - 1).beside(i[axis]) - i[axis] : i[axis]);
  };
  const Type type = is_float(x.type) ? Type::F64 : x.type;
  const Expr identity = identity_of(node.arena(), reducer, type);
  const Value running = node.scan(type, x.shape, axis, [&](const Value& self, Indices i) {
    const std::vector<Expr> last = with_index(i, axis, i[axis] - 1);
    const Expr has_last = gt(i[axis], 0);
    const Expr term = as_type(type, x[in_order(is_exclusive ? last : i)]);
    return is_exclusive ? select(has_last, combine(reducer, self[last], term), identity)
                        : combine(reducer, select(has_last, self[last], identity), term);
  });
  if (!is_reversed) return {node.converted(running, x.type)};
  return {node.compute(x.shape, [&](Indices i) { return as_type(x.type, running[in_order(i)]); })};
}

constexpr auto cumulative_family = std::to_array<OnnxOperator>({
    {"CumProd", cumulative<Reducer::Prod>},
    {"CumSum", cumulative<Reducer::Sum>},
});

}  // namespace

std::span<const OnnxOperator> cumulative_operators() {
  return cumulative_family;
}

}  // namespace tilesmith
