// Stages that move elements about.
#include <algorithm>

#include "fuzz/generate/families.h"
#include "fuzz/generate/indices.h"
#include "fuzz/generate/values.h"
#include "ir/build.h"
#include "support/rounding.h"

namespace tilesmith::fuzz {
namespace {

void add_copy(WorkloadBuilder& builder, std::string_view stem, std::vector<Axis> axes,
              Expr element) {
  builder.stage(stem, std::move(axes), decorate(builder.choices, element));
}

}  // namespace

void add_transpose(WorkloadBuilder& builder, const Tensor& x) {
  std::vector<Axis> axes = builder.axes(x.shape);
  const Expr element = builder.read(x, variables_of(axes));
  shuffle(builder.choices, axes);
  add_copy(builder, "Transpose", axes, element);
}

void add_broadcast(WorkloadBuilder& builder, const Tensor& x) {
  const auto place = static_cast<ptrdiff_t>(builder.choices.below(x.shape.size() + 1));
  Shape shape = x.shape;
  shape.insert(shape.begin() + place,
               draw_extent(builder.choices, builder.headroom(4 * element_count(x.shape))));
  const std::vector<Axis> axes = builder.axes(shape);
  std::vector<Expr> indices = variables_of(axes);
  indices.erase(indices.begin() + place);
  const Expr varying = axes[static_cast<size_t>(place)].var;
  builder.stage("Spread", axes,
                combine(builder.choices, x.type, {builder.read(x, indices), varying}));
}

void add_reshape(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const int64_t size = element_count(x.shape);
  const std::vector<Axis> axes = builder.axes(draw_factors(choices, size, 1 + choices.below(4)));
  Expr flat;
  for (const Axis& axis : axes) flat = flat ? (flat * axis.extent) + axis.var : axis.var;

  // The offset is never negative, so every mode gives the same result.
  const auto [quotient, remainder] = choices.pick<std::pair<Op, Op>>({{Op::FloorDiv, Op::FloorMod},
                                                                      {Op::FloorDiv, Op::FloorMod},
                                                                      {Op::TruncDiv, Op::TruncMod},
                                                                      {Op::EucDiv, Op::EucMod}});
  std::vector<Expr> indices;
  int64_t stride = size;
  for (const int64_t extent : x.shape) {
    stride /= extent;
    const Expr above = stride == 1 ? flat : binary(quotient, flat, stride);
    indices.push_back(indices.empty() ? above : binary(remainder, above, extent));
  }
  add_copy(builder, "Reshape", axes, builder.read(x, indices));
}

/// Strided, reversed and repeated reads.
void add_slice(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  std::vector<Axis> axes = builder.axes(x.shape);
  std::vector<Expr> indices = variables_of(axes);
  const size_t surely = choices.below(axes.size());
  for (size_t d = 0; d < axes.size(); ++d) {
    if (d != surely && !choices.chance(1, 3)) continue;
    const int64_t extent = x.shape[d];
    if (d == surely && builder.headroom(element_count(x.shape)) >= 6 && choices.chance(1, 5)) {
      const int64_t repeats = choices.between(2, 3);
      axes[d].extent *= repeats;
      indices[d] = floordiv(indices[d], repeats);
    } else {
      const int64_t first = choices.between(0, std::min<int64_t>(extent - 1, 2));
      const int64_t stride = choices.pick({1, 2, 1, 3});
      axes[d].extent = ceil_div(extent - first, stride);
      if (stride > 1) indices[d] = indices[d] * stride;
      if (first > 0) indices[d] = indices[d] + first;
    }
    if (choices.chance(1, 3)) indices[d] = builder.arena().index(extent - 1) - indices[d];
  }
  add_copy(builder, "Slice", axes, builder.read(x, indices));
}

Tensor padded(WorkloadBuilder& builder, const Tensor& x, const Shape& before, const Shape& after,
              Expr fill) {
  std::vector<Axis> axes = builder.axes(x.shape);
  std::vector<Expr> indices;
  Expr inside = builder.arena().boolean(true);
  for (size_t d = 0; d < axes.size(); ++d) {
    const Expr var = axes[d].var;
    axes[d].extent += before[d] + after[d];
    indices.push_back(before[d] > 0 ? var - before[d] : var);
    if (before[d] > 0) inside = both(inside, ge(var, before[d]));
    if (after[d] > 0) inside = both(inside, lt(var, before[d] + x.shape[d]));
  }
  const Expr element = as_type(fill.type(), builder.read(x, indices));
  return builder.stage("Pad", axes,
                       builder.choices.chance(1, 8) ? select(negation(inside), fill, element)
                                                    : select(inside, element, fill));
}

void add_padding(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  Shape before(x.shape.size());
  Shape after(x.shape.size());
  for (int64_t left = choices.between(1, 2); left > 0; --left) {
    const size_t d = choices.below(x.shape.size());
    before[d] = choices.between(0, 2);
    after[d] = choices.between(before[d] == 0 ? 1 : 0, 3);
  }
  padded(builder, x, before, after, draw_literal(choices, builder.arena(), x.type));
}

void add_concatenation(WorkloadBuilder& builder, const Tensor& x) {
  const size_t d = builder.choices.below(x.shape.size());
  Shape shape = x.shape;
  shape[d] = builder.choices.between(0, std::min<int64_t>(x.shape[d] + 1, 5));
  const Tensor second = builder.operand(x.type, shape);
  shape[d] += x.shape[d];
  const std::vector<Axis> axes = builder.axes(shape);
  std::vector<Expr> shifted = variables_of(axes);
  shifted[d] = shifted[d] - x.shape[d];
  builder.stage("Concat", axes,
                select(lt(axes[d].var, x.shape[d]), builder.read(x, variables_of(axes)),
                       builder.read(second, shifted)));
}

void add_gather(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const size_t d = choices.below(x.shape.size());
  std::vector<Axis> axes = builder.axes(x.shape);
  axes[d].extent = draw_extent(choices, x.shape[d] + 2);

  Tensor ids = choices.pick(builder.tensors());
  if (!is_integer(ids.type) || element_count(ids.shape) == 0) {
    ids = builder.operand(draw_integer_type(choices), {axes[d].extent});
  }
  std::vector<Expr> indices = variables_of(axes);
  const Expr id = cast(Type::Index, builder.read_broadcast(ids, axes));
  indices[d] = confined(choices, id, x.shape[d]);
  add_copy(builder, "Gather", axes, builder.read(x, indices));
}

/// Reads at arbitrary index arithmetic, kept in bounds by wrapping, clamping or a guard.
void add_scramble(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const std::vector<Axis> axes = builder.axes(x.shape);
  std::vector<Expr> indices = variables_of(axes);
  const size_t d = choices.below(axes.size());
  const Expr index = draw_index(choices, axes, static_cast<int>(choices.between(0, 3)));
  if (choices.chance(1, 3)) {
    indices[d] = index;
    builder.stage("Scramble", axes,
                  select(both(ge(index, 0), lt(index, x.shape[d])), builder.read(x, indices),
                         draw_literal(choices, builder.arena(), x.type)));
  } else {
    indices[d] = confined(choices, index, x.shape[d]);
    add_copy(builder, "Scramble", axes, builder.read(x, indices));
  }
}

}  // namespace tilesmith::fuzz
