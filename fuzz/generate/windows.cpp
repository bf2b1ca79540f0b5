// Stages that read a sliding window.
#include <algorithm>
#include <array>

#include "fuzz/generate/families.h"
#include "fuzz/generate/values.h"
#include "ir/build.h"

namespace tilesmith::fuzz {
namespace {

struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;

  int64_t reach() const { return ((size - 1) * dilation) + 1; }
  int64_t places(int64_t extent) const { return ((extent - reach()) / stride) + 1; }
  Expr index(Expr place, Expr offset) const {
    return (stride == 1 ? place : place * stride) + (dilation == 1 ? offset : offset * dilation);
  }
};

/// Windows over the last dimensions of a tensor.
struct Sliding {
  Tensor source;  ///< Padded, if it had to be or was chosen to be.
  std::vector<Window> windows;
  std::vector<Axis> axes;
  std::vector<Axis> offsets;
  std::vector<Expr> indices;
};

/// `budget` bounds the number of elements in a window.
Sliding slide(WorkloadBuilder& builder, const Tensor& x, size_t dimensions, int64_t budget,
              Expr fill) {
  Choices& choices = builder.choices;
  const size_t first = x.shape.size() - dimensions;
  const bool pad = choices.chance(1, 2);
  Shape before(x.shape.size());
  Shape after(x.shape.size());
  Shape sizes;
  Sliding sliding{.source = x};
  for (size_t d = first; d < x.shape.size(); ++d) {
    Window window{.size = std::min(choices.pick<int64_t>({2, 3, 3, 1, 4}), budget),
                  .stride = choices.pick({1, 1, 1, 2, 2, 3}),
                  .dilation = choices.pick({1, 1, 1, 2})};
    budget /= window.size;
    if (pad) before[d] = after[d] = window.reach() / 2;
    after[d] = std::max(after[d], window.reach() - before[d] - x.shape[d]);
    sliding.windows.push_back(window);
    sizes.push_back(window.size);
  }
  if (after != Shape(after.size())) sliding.source = padded(builder, x, before, after, fill);

  sliding.axes = builder.axes(sliding.source.shape);
  sliding.offsets = builder.reduction_axes(sizes);
  sliding.indices = variables_of(sliding.axes);
  for (size_t w = 0; w < dimensions; ++w) {
    Axis& axis = sliding.axes[first + w];
    axis.extent = sliding.windows[w].places(axis.extent);
    sliding.indices[first + w] = sliding.windows[w].index(axis.var, sliding.offsets[w].var);
  }
  return sliding;
}

}  // namespace

void add_stencil(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const Type type = numeric_type(x);
  const bool clamp = choices.chance(1, 5);
  std::vector<Axis> axes = builder.axes(x.shape);
  Shape reach(axes.size());
  for (int64_t left = choices.between(1, 2); left > 0; --left) {
    const size_t d = choices.below(axes.size());
    reach[d] = std::min(choices.between(1, 3), x.shape[d] - 1);
    if (!clamp) axes[d].extent = x.shape[d] - reach[d];
  }

  Expr sum;
  const int64_t taps = choices.between(2, 4);
  for (int64_t tap = 0; tap < taps; ++tap) {
    std::vector<Expr> indices = variables_of(axes);
    for (size_t d = 0; d < axes.size(); ++d) {
      // The first two taps are the window's opposite corners.
      const int64_t offset = tap < 2 ? tap * reach[d] : choices.between(0, reach[d]);
      if (offset > 0) indices[d] = indices[d] + offset;
      if (clamp && reach[d] > 0) indices[d] = min(max(indices[d] - 1, 0), x.shape[d] - 1);
    }
    const Expr element = as_type(type, builder.read(x, indices));
    sum = sum ? sum + (element * (tap + 1)) : element;
  }
  builder.stage("Stencil", axes, sum);
}

void add_pooling(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const Type type = numeric_type(x);
  const size_t dimensions = 1 + choices.below(std::min<size_t>(x.shape.size(), 3));
  const Sliding sliding = slide(builder, x, dimensions, builder.headroom(element_count(x.shape)),
                                draw_literal(choices, builder.arena(), type));
  builder.stage("Pool", sliding.axes,
                choices.pick({Reducer::Maximum, Reducer::Sum, Reducer::Minimum}), sliding.offsets,
                as_type(type, builder.read(sliding.source, sliding.indices)));
}

/// `x` is [batch..., channel, spatial...].
void add_convolution(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const Type type = numeric_type(x);
  const size_t dimensions = 1 + choices.below(std::min<size_t>(x.shape.size() - 1, 3));
  const size_t channel = x.shape.size() - dimensions - 1;
  const int64_t budget = 2 * builder.headroom(element_count(x.shape));
  Sliding sliding = slide(builder, x, dimensions, budget, builder.arena().number(type, 0));

  const int64_t groups = choices.chance(1, 2) ? draw_factors(choices, x.shape[channel], 2)[0] : 1;
  const int64_t filters = draw_extent(
      choices, std::min<int64_t>(budget / element_count(extents_of(sliding.offsets)), 9));
  const Axis inner{.var = builder.arena().var("c"), .extent = x.shape[channel] / groups};
  Axis& filter = sliding.axes[channel];
  filter.extent = groups * filters;
  sliding.indices[channel] =
      groups == 1 ? inner.var : (floordiv(filter.var, filters) * inner.extent) + inner.var;

  std::vector<Axis> reduced = sliding.offsets;
  reduced.insert(reduced.begin(), inner);
  std::vector<Axis> weight_axes = reduced;
  weight_axes.insert(weight_axes.begin(), filter);
  const Tensor weights = builder.operand(type, extents_of(weight_axes));
  builder.stage("Conv", sliding.axes, Reducer::Sum, reduced,
                as_type(type, builder.read(sliding.source, sliding.indices)) *
                    builder.read(weights, variables_of(weight_axes)));
}

/// F(2x2, 3x3) on a corner of the last two dimensions of `x`, with the weights already transformed.
void add_winograd(WorkloadBuilder& builder, const Tensor& x) {
  static constexpr std::array<double, 16> input_matrix = {1,  0, 0, 0, 0, 1, -1, 1,
                                                          -1, 1, 1, 0, 0, 0, 0,  -1};
  static constexpr std::array<double, 8> output_matrix = {1, 0, 1, 1, 1, -1, 0, -1};
  Choices& choices = builder.choices;
  Arena& arena = builder.arena();
  const Type type = x.type == Type::F64 ? Type::F64 : Type::F32;
  const size_t rank = x.shape.size();
  const int64_t height = std::min(x.shape[rank - 2], choices.between(2, 4));
  const int64_t width = std::min(x.shape[rank - 1], choices.between(3, 5));
  const int64_t rows = (height + 1) / 2;
  const int64_t columns = (width + 1) / 2;
  const auto axis = [&](std::string_view name, int64_t extent) {
    return Axis{.var = arena.var(name), .extent = extent};
  };
  const Axis c = axis("c", rank > 2 ? std::min<int64_t>(x.shape[rank - 3], 2) : 1);
  const Axis k = axis("k", choices.between(1, 3));
  const Axis p = axis("p", rows * columns);
  const Axis e = axis("e", 4);
  const Axis u = axis("u", 4);

  Axis h = axis("h", (2 * rows) + 2);
  Axis w = axis("w", (2 * columns) + 2);
  std::vector<Expr> indices(rank - 2, arena.index(0));
  if (rank > 2) indices.back() = c.var;
  indices.insert(indices.end(), {h.var - 1, w.var - 1});
  const Expr inside = both(both(ge(h.var, 1), le(h.var, height)),  //
                           both(ge(w.var, 1), le(w.var, width)));
  const Tensor pad =
      builder.stage("Pad", {c, h, w}, select(inside, as_type(type, builder.read(x, indices)), 0));

  const Tensor in = builder.table(type, {4, 4}, input_matrix);
  const Axis a = axis("a", 4);
  const Axis b = axis("b", 4);
  const Expr pixel = builder.read(
      pad, {c.var, (floordiv(p.var, columns) * 2) + a.var, (floormod(p.var, columns) * 2) + b.var});
  const Tensor tiles =
      builder.stage("Tiles", {e, u, c, p}, Reducer::Sum, {a, b},
                    pixel * builder.read(in, {a.var, e.var}) * builder.read(in, {b.var, u.var}));

  const Tensor weights = builder.operand(type, {4, 4, k.extent, c.extent});
  const Tensor product = builder.stage("Product", {e, u, k, p}, Reducer::Sum, {c},
                                       builder.read(weights, {e.var, u.var, k.var, c.var}) *
                                           builder.read(tiles, {e.var, u.var, c.var, p.var}));

  const Tensor out = builder.table(type, {4, 2}, output_matrix);
  h.extent = w.extent = 2;
  const Tensor inverse =
      builder.stage("Inverse", {k, p, h, w}, Reducer::Sum, {e, u},
                    builder.read(product, {e.var, u.var, k.var, p.var}) *
                        builder.read(out, {e.var, h.var}) * builder.read(out, {u.var, w.var}));

  h.extent = height;
  w.extent = width;
  builder.stage("Winograd", {k, h, w},
                builder.read(inverse, {k.var, (floordiv(h.var, 2) * columns) + floordiv(w.var, 2),
                                       floormod(h.var, 2), floormod(w.var, 2)}));
}

}  // namespace tilesmith::fuzz
