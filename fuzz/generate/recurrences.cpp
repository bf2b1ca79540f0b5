// Stages whose order matters: scans, and scatters.

#include <algorithm>

#include "fuzz/generate/families.h"
#include "fuzz/generate/values.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include <utility>

namespace tilesmith::fuzz {
namespace {

/// An element of `scan` from `lag` steps ago, or `start` where there is none. After the step, its
/// other indices may be another's.
Expr earlier(Choices& choices, const Tensor& scan, std::vector<Expr> indices, size_t step,
             Expr start) {
  const int64_t lag = choices.pick({1, 1, 1, 2, 3});
  const Expr now = std::exchange(indices[step], indices[step] - lag);
  for (size_t axis = step + 1; axis < indices.size(); ++axis) {
    const int64_t last = scan.shape[axis] - 1;
    if (choices.chance(1, 4))
      indices[axis] = choices.pick({max(indices[axis] - 1, 0), -indices[axis] + last});
  }
  return select(ge(now, lag), scan.at(start.arena(), indices), start);
}

}  // namespace

void add_scan(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const std::vector<Axis> axes = builder.axes(x.shape);
  const size_t step = choices.below(axes.size());
  const Type type = numeric_type(x);
  const Tensor own = {.name = builder.fresh_name("Scan"), .type = type, .shape = x.shape};
  const Expr element = decorate(choices, as_type(type, builder.read(x, variables_of(axes))));
  const Expr start = draw_literal(choices, builder.arena(), type);
  Definition scan = {.axes = axes, .step = axes[step].var};
  if (step + 1 < axes.size() && builder.headroom(element_count(x.shape)) >= x.shape.back() &&
      choices.chance(1, 3)) {
    // As in a recurrent layer, each element takes in a whole row of the step before.
    scan.reduction_axes = builder.reduction_axes({x.shape.back()});
    scan.reducer = choices.pick({Reducer::Sum, Reducer::Maximum});
    std::vector<Expr> indices = variables_of(axes);
    indices.back() = scan.reduction_axes[0].var;
    const Tensor weights = builder.operand(type, {x.shape.back(), x.shape.back()});
    const Expr state = earlier(choices, own, indices, step, element);
    scan.value = (is_float(type) ? min(max(state, -2), 2) : state) *
                 builder.read(weights, {indices.back(), axes.back().var});
  } else {
    scan.value = make(choices.pick({Op::Add, Op::Add, Op::Sub, Op::Max}),
                      {earlier(choices, own, variables_of(axes), step, start), element});
    if (choices.chance(1, 4))
      scan.value = scan.value - earlier(choices, own, variables_of(axes), step, start);
    scan.value = decorate(choices, scan.value);
  }
  builder.stage(own.name, std::move(scan));
}

void add_scatter(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  std::vector<Axis> axes = builder.axes(x.shape);
  const size_t along = choices.below(axes.size());
  const std::vector<Axis> terms = builder.reduction_axes({x.shape[along]});
  std::vector<Axis> source = axes;
  source[along] = terms[0];
  axes[along].extent = draw_extent(choices, builder.headroom(element_count(x.shape)));
  // One place for each element, or for each slice.
  const std::vector<Axis> placed = choices.chance(1, 2) ? source : terms;
  const Tensor places = builder.operand(draw_integer_type(choices), extents_of(placed));
  const Expr given = builder.read(places, variables_of(placed));
  const Expr own = axes[along].var;
  const Expr is_hit = choices.pick({eq(own, floormod(cast(Type::Index, given), axes[along].extent)),
                                    eq(cast(Type::Index, given), own), eq(cast(given.type(), own), given)});
  const Reducer reducer = choices.pick({Reducer::Sum, Reducer::Sum, Reducer::Maximum, Reducer::Minimum});
  const Expr term = decorate(choices, as_type(numeric_type(x), builder.read(x, variables_of(source))));
  const Expr identity = identity_of(builder.arena(), reducer, term.type());
  builder.stage("Scatter", axes, reducer, terms,
                select(is_hit, term, choices.chance(1, 8) ? draw_literal(choices, builder.arena(), term.type()) : identity));
}

}  // namespace tilesmith::fuzz
