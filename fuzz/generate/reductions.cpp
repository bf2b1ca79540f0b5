// Stages that reduce whole axes.
#include <algorithm>

#include "fuzz/generate/families.h"
#include "fuzz/generate/values.h"
#include "ir/build.h"

namespace tilesmith::fuzz {
namespace {

/// The dimensions of a tensor, parted into those that stay and those that are reduced.
struct Parted {
  std::vector<Axis> all;
  std::vector<Axis> kept;
  std::vector<Axis> reduced;
  std::vector<Expr> indices;  ///< Over `kept` and `reduced`.
};

Parted part(Draft& draft, const Tensor& x, bool several) {
  Parted parted{.all = draft.axes(x.shape)};
  const std::vector<Axis> reduction_axes = draft.reduction_axes(x.shape);
  const size_t surely = x.shape.size() - 1 - draft.choices.below(x.shape.size());
  for (size_t d = 0; d < x.shape.size(); ++d) {
    const bool reduce = d == surely || (several && draft.choices.chance(1, 4));
    const Axis axis = reduce ? reduction_axes[d] : parted.all[d];
    (reduce ? parted.reduced : parted.kept).push_back(axis);
    parted.indices.push_back(axis.var);
  }
  return parted;
}

/// `sum(r; x[..., r] * w[r, n])`, with `w` either way round. `product` multiplies two elements.
template <class Product>
void add_contraction(Draft& draft, std::string_view stem, const Tensor& x, Type weight_type,
                     Product product) {
  Choices& choices = draft.choices;
  Shape shape = x.shape;
  const int64_t limit = draft.headroom(element_count(x.shape));
  shape.back() = choices.chance(1, 2) && limit >= 4
                     ? choices.pick<int64_t>({4, std::min<int64_t>(limit / 4 * 4, 8),
                                              std::min<int64_t>(limit / 4 * 4, 16)})
                     : draw_extent(choices, std::min<int64_t>(limit, 33));
  if (x.shape.back() <= limit && choices.chance(1, 4)) shape.back() = x.shape.back();
  const std::vector<Axis> axes = draft.axes(shape);
  const std::vector<Axis> depth = draft.reduction_axes({x.shape.back()});

  std::vector<Expr> indices = variables_of(axes);
  indices.back() = depth[0].var;
  std::vector<Axis> weight_axes = {depth[0], axes.back()};
  if (choices.chance(1, 3)) std::ranges::reverse(weight_axes);
  if (axes.size() > 2 && choices.chance(1, 2)) weight_axes.insert(weight_axes.begin(), axes[0]);
  const Tensor weights = draft.operand(weight_type, extents_of(weight_axes));
  draft.stage(stem, axes, Reducer::Sum, depth,
              product(draft.read(x, indices), draft.read(weights, variables_of(weight_axes))));
}

/// Softmax and normalization lose too many digits in 16 bits for a bound to say anything.
Type wide_float_type(const Tensor& x) {
  return x.type == Type::F64 ? Type::F64 : Type::F32;
}

}  // namespace

void add_reduction(Draft& draft, const Tensor& x) {
  Choices& choices = draft.choices;
  Parted parted = part(draft, x, true);
  Expr term = decorate(choices, as_type(numeric_type(x), draft.read(x, parted.indices)));
  if (!parted.kept.empty() && choices.chance(1, 8)) {  // A triangle, as in a prefix sum.
    const Expr condition = le(parted.reduced[0].var, choices.pick(parted.kept).var);
    term = select(condition, term, draw_literal(choices, draft.arena(), term.type()));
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
  draft.stage("Reduce", parted.kept, reducer, parted.reduced, term);
}

void add_argmax(Draft& draft, const Tensor& x) {
  const Parted parted = part(draft, x, false);
  draft.stage("Arg", parted.kept, draft.choices.pick({Reducer::ArgMax, Reducer::ArgMin}),
              parted.reduced, as_type(numeric_type(x), draft.read(x, parted.indices)));
}

void add_matmul(Draft& draft, const Tensor& x) {
  const Type type = numeric_type(x);
  add_contraction(draft, "Matmul", x, type, [&](Expr a, Expr b) { return as_type(type, a) * b; });
}

void add_byte_dot_product(Draft& draft, const Tensor& x) {
  const std::vector<Axis> axes = draft.axes(x.shape);
  const Tensor bytes =
      x.type == Type::U8
          ? x
          : draft.stage("Bytes", axes, cast(Type::U8, draft.read(x, variables_of(axes))));
  add_contraction(draft, "Dot", bytes, Type::I8,
                  [](Expr a, Expr b) { return cast(Type::I32, a) * cast(Type::I32, b); });
}

/// A product of f32 or of bytes, whose extents are those of hardware tiles, or twice those.
void add_tile_product(Draft& draft, const Tensor& x) {
  Choices& choices = draft.choices;
  const bool bytes = !is_float(x.type);
  const Type type = bytes ? Type::U8 : Type::F32;
  const auto extent = [&](int64_t tile) { return choices.chance(1, 8) ? 2 * tile : tile; };
  const std::vector<Axis> axes =
      draft.axes({choices.between(1, 3), bytes ? choices.between(1, 5) : extent(4),
                  extent(choices.pick({4, 16}))});
  const Axis depth = draft.reduction_axes({extent(4)})[0];

  const std::vector<Axis> left_axes = {axes[0], axes[1], depth};
  Expr left = draft.read_broadcast(x, left_axes);
  if (x.type != type) {
    left = draft.read(draft.stage("Pack", left_axes, cast(type, left)), variables_of(left_axes));
  }
  std::vector<Axis> right_axes = {depth, axes[2]};
  shuffle(choices, right_axes);
  const Expr right = draft.read(draft.operand(bytes ? Type::I8 : type, extents_of(right_axes)),
                                variables_of(right_axes));
  draft.stage("Tile", axes, Reducer::Sum, {depth},
              bytes ? cast(Type::I32, left) * cast(Type::I32, right) : left * right);
}

void add_softmax(Draft& draft, const Tensor& x) {
  const Type type = wide_float_type(x);
  const auto [all, kept, reduced, indices] = part(draft, x, false);
  const Tensor largest =
      draft.stage("Max", kept, Reducer::Maximum, reduced, as_type(type, draft.read(x, indices)));
  const Expr shifted =
      as_type(type, draft.read(x, variables_of(all))) - draft.read(largest, variables_of(kept));
  const Tensor power = draft.stage("Exp", all, make(Op::Exp, {shifted}));
  const Tensor total = draft.stage("Sum", kept, Reducer::Sum, reduced, draft.read(power, indices));
  draft.stage(
      "Softmax", all,
      make(Op::Div, {draft.read(power, variables_of(all)), draft.read(total, variables_of(kept))}));
}

void add_normalization(Draft& draft, const Tensor& x) {
  const Type type = wide_float_type(x);
  const auto [all, kept, reduced, indices] = part(draft, x, true);
  const Expr share =
      draft.arena().floating(type, 1.0 / static_cast<double>(element_count(extents_of(reduced))));
  const Expr term = as_type(type, draft.read(x, indices));
  const Expr mean =
      draft.read(draft.stage("Sum", kept, Reducer::Sum, reduced, term), variables_of(kept)) * share;
  const Tensor squares =
      draft.stage("Squares", kept, Reducer::Sum, reduced, (term - mean) * (term - mean));
  const Expr deviation = make(Op::Sqrt, {(draft.read(squares, variables_of(kept)) * share) + 1});
  draft.stage("Norm", all,
              make(Op::Div, {as_type(type, draft.read(x, variables_of(all))) - mean, deviation}));
}

}  // namespace tilesmith::fuzz
