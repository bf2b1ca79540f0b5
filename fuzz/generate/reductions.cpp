// Stages that reduce whole axes.
#include <algorithm>

#include "fuzz/generate/families.h"
#include "fuzz/generate/values.h"
#include "ir/flushed.h"

namespace tilesmith::fuzz {
namespace {

/// The dimensions of a tensor, parted into those that stay and those that are reduced.
struct Parted {
  std::vector<Axis> all;
  std::vector<Axis> kept;
  std::vector<Axis> reduced;
  std::vector<Expr> indices;  ///< Over `kept` and `reduced`.
};

Parted part(WorkloadBuilder& builder, const Tensor& x, bool several) {
  Parted parted{.all = builder.axes(x.shape)};
  const std::vector<Axis> reduction_axes = builder.reduction_axes(x.shape);
  const size_t surely = x.shape.size() - 1 - builder.choices.below(x.shape.size());
  for (size_t d = 0; d < x.shape.size(); ++d) {
    const bool reduce = d == surely || (several && builder.choices.chance(1, 4));
    const Axis axis = reduce ? reduction_axes[d] : parted.all[d];
    (reduce ? parted.reduced : parted.kept).push_back(axis);
    parted.indices.push_back(axis.var);
  }
  return parted;
}

/// `sum(r; x[..., r] * w[r, n])`, with `w` either way round. `product` multiplies two elements.
template <class Product>
void add_contraction(WorkloadBuilder& builder, std::string_view stem, const Tensor& x,
                     Type weight_type, Product product) {
  Choices& choices = builder.choices;
  Shape shape = x.shape;
  const int64_t limit = builder.headroom(element_count(x.shape));
  shape.back() = choices.chance(1, 2) && limit >= 4
                     ? choices.pick<int64_t>({4, std::min<int64_t>(limit / 4 * 4, 8),
                                              std::min<int64_t>(limit / 4 * 4, 16)})
                     : draw_extent(choices, std::min<int64_t>(limit, 33));
  if (x.shape.back() <= limit && choices.chance(1, 4)) shape.back() = x.shape.back();
  const std::vector<Axis> axes = builder.axes(shape);
  const std::vector<Axis> depth = builder.reduction_axes({x.shape.back()});

  std::vector<Expr> indices = variables_of(axes);
  indices.back() = depth[0].var;
  std::vector<Axis> weight_axes = {depth[0], axes.back()};
  if (choices.chance(1, 3)) std::ranges::reverse(weight_axes);
  if (axes.size() > 2 && choices.chance(1, 2)) weight_axes.insert(weight_axes.begin(), axes[0]);
  const Tensor weights = builder.operand(weight_type, extents_of(weight_axes));
  builder.stage(
      stem, axes, Reducer::Sum, depth,
      product(builder.read(x, indices), builder.read(weights, variables_of(weight_axes))));
}

Tensor converted(WorkloadBuilder& builder, const Tensor& x, Type type) {
  if (x.type == type) return x;
  const std::vector<Axis> axes = builder.axes(x.shape);
  return builder.stage("Narrow", axes, cast(type, builder.read(x, variables_of(axes))));
}

/// Softmax and normalization lose too many digits in 16 bits for a bound to say anything.
Type wide_float_type(const Tensor& x) {
  return x.type == Type::F64 ? Type::F64 : Type::F32;
}

}  // namespace

void add_reduction(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  Parted parted = part(builder, x, true);
  Expr term = decorate(choices, as_type(numeric_type(x), builder.read(x, parted.indices)));
  if (!parted.kept.empty() && choices.chance(1, 8)) {  // A triangle, as in a prefix sum.
    const Expr condition = le(parted.reduced[0].var, choices.pick(parted.kept).var);
    term = select(condition, term, draw_literal(choices, builder.arena(), term.type()));
  }
  if (!parted.kept.empty() && choices.chance(1, 4)) {  // Over a square.
    int64_t& rows = parted.kept[0].extent;
    int64_t& terms = parted.reduced[0].extent;
    rows = terms = std::min(rows, terms);
  }
  if (choices.chance(1, 12)) parted.reduced[0].extent = 0;
  shuffle(choices, parted.reduced);
  const Reducer reducer = choices.pick({Reducer::Sum, Reducer::Sum, Reducer::Sum, Reducer::Maximum,
                                        Reducer::Maximum, Reducer::Minimum, Reducer::Prod});
  // A long product of floats overflows, and one of even integers wraps to 0.
  if (reducer == Reducer::Prod && element_count(extents_of(parted.reduced)) > 8) {
    term = is_float(term.type()) ? select(lt(term, 0), term.arena().number(term.type(), -1), 1)
                                 : (term * 2) + 1;
  }
  builder.stage("Reduce", parted.kept, reducer, parted.reduced, term);
}

void add_argmax(WorkloadBuilder& builder, const Tensor& x) {
  const Parted parted = part(builder, x, false);
  builder.stage("Arg", parted.kept, builder.choices.pick({Reducer::ArgMax, Reducer::ArgMin}),
                parted.reduced, as_type(numeric_type(x), builder.read(x, parted.indices)));
}

void add_matmul(WorkloadBuilder& builder, const Tensor& x) {
  const Type type = numeric_type(x);
  add_contraction(builder, "Matmul", x, type, [&](Expr a, Expr b) { return as_type(type, a) * b; });
}

void add_byte_dot_product(WorkloadBuilder& builder, const Tensor& x) {
  const Type type =
      x.type == Type::I8 ? x.type : builder.choices.pick({Type::U8, Type::U8, Type::I8});
  const Tensor bytes = converted(builder, x, type);
  add_contraction(builder, "Dot", bytes, builder.choices.pick({Type::I8, Type::I8, Type::U8}),
                  [](Expr a, Expr b) { return cast(Type::I32, a) * cast(Type::I32, b); });
}

void add_bf16_dot_product(WorkloadBuilder& builder, const Tensor& x) {
  add_contraction(builder, "Dot", converted(builder, x, Type::BF16), Type::BF16,
                  [](Expr a, Expr b) { return flushed(a) * flushed(b); });
}

/// A product of f32 or of bytes, whose extents are those of hardware tiles, or twice those.
void add_tile_product(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const bool bytes = !is_float(x.type);
  const Type type = bytes ? Type::U8 : Type::F32;
  const auto extent = [&](int64_t tile) { return choices.chance(1, 8) ? 2 * tile : tile; };
  const std::vector<Axis> axes =
      builder.axes({choices.between(1, 3), bytes ? choices.between(1, 5) : extent(4),
                    extent(choices.pick({4, 16}))});
  const Axis depth = builder.reduction_axes({extent(4)})[0];

  const std::vector<Axis> left_axes = {axes[0], axes[1], depth};
  Expr left = builder.read_broadcast(x, left_axes);
  if (x.type != type) {
    left =
        builder.read(builder.stage("Pack", left_axes, cast(type, left)), variables_of(left_axes));
  }
  std::vector<Axis> right_axes = {depth, axes[2]};
  shuffle(choices, right_axes);
  const Expr right = builder.read(builder.operand(bytes ? Type::I8 : type, extents_of(right_axes)),
                                  variables_of(right_axes));
  builder.stage("Tile", axes, Reducer::Sum, {depth},
                bytes ? cast(Type::I32, left) * cast(Type::I32, right) : left * right);
}

void add_softmax(WorkloadBuilder& builder, const Tensor& x) {
  const Type type = wide_float_type(x);
  const auto [all, kept, reduced, indices] = part(builder, x, false);
  const Tensor largest = builder.stage("Max", kept, Reducer::Maximum, reduced,
                                       as_type(type, builder.read(x, indices)));
  const Expr shifted =
      as_type(type, builder.read(x, variables_of(all))) - builder.read(largest, variables_of(kept));
  const Tensor power = builder.stage("Exp", all, make(Op::Exp, {shifted}));
  const Tensor total =
      builder.stage("Sum", kept, Reducer::Sum, reduced, builder.read(power, indices));
  builder.stage("Softmax", all,
                make(Op::Div, {builder.read(power, variables_of(all)),
                               builder.read(total, variables_of(kept))}));
}

void add_normalization(WorkloadBuilder& builder, const Tensor& x) {
  const Type type = wide_float_type(x);
  const auto [all, kept, reduced, indices] = part(builder, x, true);
  const Expr share =
      builder.arena().floating(type, 1.0 / static_cast<double>(element_count(extents_of(reduced))));
  const Expr term = as_type(type, builder.read(x, indices));
  const Expr mean =
      builder.read(builder.stage("Sum", kept, Reducer::Sum, reduced, term), variables_of(kept)) *
      share;
  const Tensor squares =
      builder.stage("Squares", kept, Reducer::Sum, reduced, (term - mean) * (term - mean));
  const Expr deviation = make(Op::Sqrt, {(builder.read(squares, variables_of(kept)) * share) + 1});
  builder.stage(
      "Norm", all,
      make(Op::Div, {as_type(type, builder.read(x, variables_of(all))) - mean, deviation}));
}

}  // namespace tilesmith::fuzz
