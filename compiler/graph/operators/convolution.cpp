// let Pad[n<1, c<8, x<10]: f32 = select(x >= 1 and x < 9, X[n, c, x - 1], 0.0)
// let Sum[n<1, f<4, x<8]: f32 = sum(c<8, r<3; Pad[n, c, x + r] * W[f, c, r])
// output Y[n<1, f<4, x<8]: f32 = Sum[n, f, x] + B[f]

#include <fmt/format.h>

#include "graph/operators.h"
#include "graph/operators/indexing.h"
#include "graph/operators/window.h"

namespace tilesmith {
namespace {

/// `w` is [filters, channels in a group, kernel...].
void require_fit(const Value& x, const Value& w, int64_t groups) {
  require_rank(x, 3);
  if (groups < 1 || w.rank() != x.rank() || x.shape[1] % groups != 0 ||
      x.shape[1] / groups != w.shape[1] || w.shape[0] % groups != 0) {
    throw InputError(fmt::format("the weights {} do not fit the input {} with `group` {}",
                                 to_string(w), to_string(x), groups));
  }
}

Outputs conv(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const Value w = node.input_like(1, 0);
  const int64_t groups = node.integer("group", 1);
  require_fit(x, w, groups);
  const Shape kernel = slice_of(w.shape, 2);
  if (const Shape said = node.attribute<Integers>("kernel_shape").value_or(kernel);
      said != kernel) {
    throw InputError(fmt::format("`kernel_shape` [{}] does not fit the weights {}",
                                 fmt::join(said, ", "), to_string(w)));
  }
  const Window window = read_window(node, x, kernel, false);
  const Value source = padded(node, x, window, node.arena().number(x.type, 0));

  const int64_t filters = w.shape[0];
  const auto channel = [&](Expr filter, Expr within_group) {
    if (groups == 1) return within_group;
    const Expr group = filters == groups ? filter : floordiv(filter, filters / groups);
    return w.shape[1] == 1 ? group : group * w.shape[1] + within_group;
  };
  const Shape shape = joined({x.shape[0], filters}, output_extents(window));
  const Value sum =
      node.reduce(shape, Reducer::Sum, slice_of(w.shape, 1), [&](Indices i, Indices r) {
        const std::vector<Expr> positions = window_positions(window, i.subspan(2), r.subspan(1));
        return source[joined({i[0], channel(i[1], r[0])}, positions)] *
               w[joined({i[1]}, slice_of(r, 0))];
      });
  if (!node.has_input(2)) return {sum};

  const Value bias = node.input_like(2, 0);
  if (bias.shape != Shape{filters}) {
    throw InputError(
        fmt::format("the bias {} does not fit the weights {}", to_string(bias), to_string(w)));
  }
  return {node.compute(shape, [&](Indices i) { return sum[i] + bias[i.subspan(1, 1)]; })};
}

constexpr std::array family = {
    OnnxOperator{"Conv", conv, OnnxOperator::Halves::InF32},
};

}  // namespace

std::span<const OnnxOperator> convolution_operators() {
  return family;
}

}  // namespace tilesmith
