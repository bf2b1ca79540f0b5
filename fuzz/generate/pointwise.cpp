// Stages that compute each element from the elements at the same place.
#include <algorithm>

#include "fuzz/generate/families.h"
#include "fuzz/generate/indices.h"
#include "fuzz/generate/values.h"
#include "ir/build.h"

namespace tilesmith::fuzz {
namespace {

/// An element of a new operand that has some of the axes.
Expr read_new_operand(Draft& draft, Type type, const std::vector<Axis>& axes) {
  std::vector<Axis> kept = axes;
  if (draft.choices.chance(1, 2)) {
    std::erase_if(kept, [&](const Axis&) { return draft.choices.chance(1, 2); });
  }
  return draft.read(draft.operand(type, extents_of(kept)), variables_of(kept));
}

}  // namespace

void add_elementwise(Draft& draft, const Tensor& x) {
  const std::vector<Axis> axes = draft.axes(x.shape);
  std::vector<Expr> leaves = {draft.read(x, variables_of(axes))};
  if (draft.choices.chance(1, 2)) leaves.push_back(read_new_operand(draft, x.type, axes));
  if (!axes.empty() && draft.choices.chance(1, 6)) leaves.push_back(draft.choices.pick(axes).var);
  draft.stage("Map", axes, combine(draft.choices, x.type, leaves));
}

/// Also reads earlier tensors, which gives them several consumers.
void add_join(Draft& draft, const Tensor& x) {
  const std::vector<Axis> axes = draft.axes(x.shape);
  std::vector<Expr> leaves = {draft.read(x, variables_of(axes))};
  for (int64_t left = draft.choices.between(1, 2); left > 0; --left) {
    Tensor other = draft.choices.pick(draft.tensors());
    if (!other.definition || other.name == x.name) other = draft.choices.pick(draft.tensors());
    if (element_count(other.shape) > 0) leaves.push_back(draft.read_broadcast(other, axes));
  }
  draft.stage("Join", axes, combine(draft.choices, x.type, leaves));
}

/// A ReLU, or one with a ceiling: what follows a reduction in most models.
void add_clamp(Draft& draft, const Tensor& x) {
  const std::vector<Axis> axes = draft.axes(x.shape);
  const Expr floored = max(as_type(numeric_type(x), draft.read(x, variables_of(axes))), 0);
  draft.stage("Clamp", axes, draft.choices.chance(1, 4) ? min(floored, 6) : floored);
}

void add_cast(Draft& draft, const Tensor& x) {
  const std::vector<Axis> axes = draft.axes(x.shape);
  const Expr value = decorate(draft.choices, draft.read(x, variables_of(axes)));
  draft.stage("Cast", axes, decorate(draft.choices, cast(draft.choices.pick(data_types), value)));
}

void add_data_division(Draft& draft, const Tensor& x) {
  Choices& choices = draft.choices;
  const Type type = is_integer(x.type) ? x.type : draw_integer_type(choices);
  const std::vector<Axis> axes = draft.axes(x.shape);
  const Expr dividend = decorate(choices, as_type(type, draft.read(x, variables_of(axes))));
  const Expr divisor = choices.chance(1, 2) ? read_new_operand(draft, type, axes)
                                            : draw_literal(choices, draft.arena(), type);
  const Op op = choices.pick(
      {Op::FloorDiv, Op::FloorMod, Op::TruncDiv, Op::TruncMod, Op::EucDiv, Op::EucMod});
  draft.stage("Divide", axes, decorate(choices, make(op, {dividend, divisor})));
}

void add_rule_instances(Draft& draft, const Tensor& x, std::span<const Expr> patterns) {
  const std::vector<Axis> axes = draft.axes(x.shape);
  Expr sum;
  for (const Expr pattern : patterns) {
    // Only an input of its own type brings a rule that type's extremes.
    const Type own = pattern.operands().empty() ? pattern.type() : pattern[0].type();
    const bool gets_input = own != Type::Index && own != Type::Bool && draft.choices.chance(1, 2);
    const Expr element =
        gets_input ? read_new_operand(draft, own, axes) : draft.read(x, variables_of(axes));
    const Expr instance = draw_instance(draft.choices, axes, pattern, element);
    // A float keeps its type only if it comes first.
    const Type type = sum ? sum.type() : is_float(instance.type()) ? instance.type() : Type::I64;
    sum = sum ? sum + as_type(type, instance) : as_type(type, instance);
    // A cast takes NaN for 0.
    if (is_float(instance.type()) && !is_float(type))
      sum = sum + cast(type, ne(instance, instance));
  }
  draft.stage("Rules", axes, sum);
}

void add_index_arithmetic(Draft& draft, const Tensor& x) {
  Choices& choices = draft.choices;
  const std::vector<Axis> axes = draft.axes(x.shape);
  const Expr element = draft.read(x, variables_of(axes));
  const Type type = is_integer(x.type) ? x.type : choices.pick({Type::I64, Type::I32});
  const auto depth = [&] { return choices.pick({1, 1, 1, 2, 2, 3, 4}); };
  if (choices.chance(1, 5)) {
    const Expr condition = draw_condition(choices, axes, depth() - 1);
    draft.stage("Mask", axes,
                select(condition, element, draw_literal(choices, draft.arena(), x.type)));
    return;
  }
  // A stage costs far more than an expression, so it carries several. Their sum is taken in data,
  // where the simplifier cannot mix them.
  Expr sum = choices.chance(3, 4) ? as_type(type, element) : Expr();
  for (int64_t terms = choices.between(1, 6); terms > 0; --terms) {
    const Expr term =
        cast(type, choices.chance(1, 3) ? draw_condition(choices, axes, choices.pick({1, 1, 2}))
                                        : draw_index(choices, axes, depth()));
    sum = sum ? sum + term : term;
  }
  draft.stage("Index", axes, sum);
}

}  // namespace tilesmith::fuzz
