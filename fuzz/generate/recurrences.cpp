// Stages whose order matters: scans, folds, and scatters.

#include <algorithm>
#include <utility>

#include "fuzz/generate/families.h"
#include "fuzz/generate/values.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "ir/tuples.h"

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

void add_all(WorkloadBuilder& builder, const std::vector<Tensor>& tensors) {
  for (const Tensor& tensor : tensors) builder.stage(tensor.name, *tensor.definition);
}

/// An accumulator, and its next value.
using Update = std::pair<Accumulator, Expr>;

Accumulator draw_accumulator(Choices& choices, Arena& arena, size_t number, Type type) {
  return {arena.var("a" + std::to_string(number), type), draw_literal(choices, arena, type)};
}

/// The greatest term, and its place.
std::vector<Update> search_for_best(Choices& choices, Expr term, Expr place) {
  Arena& arena = term.arena();
  const Accumulator best = {arena.var("best", term.type()),
                            identity_of(arena, Reducer::Maximum, term.type())};
  const Accumulator where = draw_accumulator(choices, arena, 0, draw_integer_type(choices));
  return {{best, max(best.var, term)},
          {where, select(gt(term, best.var), cast(where.var.type(), place), where.var)}};
}

/// Welford's mean, and his sum of squared distances from it.
std::vector<Update> running_moments(Expr term, Expr place) {
  Arena& arena = term.arena();
  const Expr zero = arena.number(term.type(), 0);
  const Expr mean = arena.var("mean", term.type());
  const Expr squares = arena.var("squares", term.type());
  const Expr next = mean + binary(Op::Div, term - mean, cast(term.type(), place + 1));
  return {{{mean, zero}, next}, {{squares, zero}, squares + ((term - mean) * (term - next))}};
}

/// The greatest term, and a softmax's divisor.
std::vector<Update> online_softmax(Expr term) {
  Arena& arena = term.arena();
  const Expr top = arena.var("top", term.type());
  const Expr total = arena.var("total", term.type());
  const Expr next = max(top, term);
  return {{{top, arena.number(term.type(), -100)}, next},
          {{total, arena.number(term.type(), 0)},
           (total * make(Op::Exp, {top - next})) + make(Op::Exp, {term - next})}};
}

/// Each takes in the term, or another accumulator.
std::vector<Update> any_updates(Choices& choices, Expr term) {
  std::vector<Update> updates(choices.between(1, 3));
  for (size_t i = 0; i < updates.size(); ++i) {
    const Type type = choices.chance(1, 2) ? term.type() : draw_type(choices);
    updates[i].first = draw_accumulator(choices, term.arena(), i, type);
  }
  for (auto& [own, next] : updates) {
    const Expr other = &own == &updates[0].first ? term : choices.pick(updates).first.var;
    next = combine(choices, own.var.type(), {own.var, other});
  }
  return updates;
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

void add_coupled_scans(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  Arena& arena = builder.arena();
  const std::vector<Axis> axes = builder.axes(x.shape);
  const std::vector<Expr> here = variables_of(axes);
  const size_t step = choices.below(axes.size());
  const bool reduces = step + 1 < axes.size() &&
                       builder.headroom(2 * element_count(x.shape)) >= x.shape.back() &&
                       choices.chance(1, 2);
  const Type type = numeric_type(x);
  const auto member = [&](std::string_view stem, Type own) {
    return Tensor{.name = builder.fresh_name(stem),
                  .type = own,
                  .shape = x.shape,
                  .definition = Definition{.axes = axes, .step = axes[step].var}};
  };
  Tensor gate = member("Gate", type);
  Tensor cell = member("Cell", reduces || choices.chance(1, 2) ? type : draw_type(choices));
  const auto cell_before = [&](const std::vector<Expr>& indices) {
    return earlier(choices, cell, indices, step, draw_literal(choices, arena, cell.type));
  };
  const Expr element = as_type(type, builder.read(x, here));
  if (reduces) {
    gate.definition->reducer = choices.pick({Reducer::Sum, Reducer::Maximum});
    gate.definition->reduction_axes = builder.reduction_axes({x.shape.back()});
    std::vector<Expr> indices = here;
    indices.back() = gate.definition->reduction_axes[0].var;
    gate.definition->value = min(max(cell_before(indices), 0), 2) * element;
  } else {
    gate.definition->value = combine(choices, type, {element, cell_before(here)});
  }
  cell.definition->value = combine(choices, cell.type, {gate.at(arena, here), cell_before(here)});
  add_all(builder, coupled_scans(builder.fresh_name("Turns"), {gate, cell}));
}

void add_fold(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const auto first = static_cast<ptrdiff_t>(choices.below(x.shape.size()));
  const ptrdiff_t end = std::min(first + choices.pick({1, 1, 2}), std::ssize(x.shape));
  Shape kept = x.shape;
  kept.erase(kept.begin() + first, kept.begin() + end);
  const std::vector<Axis> axes = builder.axes(kept);
  const std::vector<Axis> terms =
      builder.reduction_axes({x.shape.begin() + first, x.shape.begin() + end});
  std::vector<Axis> source = axes;
  source.insert(source.begin() + first, terms.begin(), terms.end());
  const Expr term = as_type(numeric_type(x), builder.read(x, variables_of(source)));
  const Expr real = is_float(term.type()) ? term : cast(Type::F32, term);

  std::vector<Update> updates;
  switch (choices.below(5)) {
    case 0: updates = search_for_best(choices, term, terms[0].var); break;
    case 1: updates = running_moments(real, terms.back().var); break;
    case 2: updates = online_softmax(real); break;
    default: updates = any_updates(choices, term);
  }
  std::vector<Tensor> members;
  std::vector<Accumulator> accumulators;
  for (const auto& [accumulator, next] : updates) {
    const TensorName name = builder.fresh_name(std::string("Fold") + "ABC"[members.size()]);
    members.push_back(
        define(name, Role::Let, {.axes = axes, .reduction_axes = terms, .value = next}));
    accumulators.push_back(accumulator);
  }
  add_all(builder, folded(builder.fresh_name("Steps"), std::move(members), accumulators));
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
  // Most places that data gives would be out of range, and hit nothing.
  const Expr near = choices.chance(1, 4)
                        ? given
                        : floormod(given, std::min<int64_t>(axes[along].extent + 1, 100));
  const Expr is_hit =
      choices.pick({eq(own, floormod(cast(Type::Index, given), axes[along].extent)),
                    eq(cast(Type::Index, near), own), eq(cast(near.type(), own), near)});
  const Reducer reducer =
      choices.pick({Reducer::Sum, Reducer::Sum, Reducer::Maximum, Reducer::Minimum});
  const Expr term =
      decorate(choices, as_type(numeric_type(x), builder.read(x, variables_of(source))));
  const Expr identity = identity_of(builder.arena(), reducer, term.type());
  builder.stage("Scatter", axes, reducer, terms,
                select(is_hit, term,
                       choices.chance(1, 8) ? draw_literal(choices, builder.arena(), term.type())
                                            : identity));
}

}  // namespace tilesmith::fuzz
