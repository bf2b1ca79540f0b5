// Stages that compute each element from the elements at the same place.

#include "fuzz/generate/families.h"
#include "fuzz/generate/indices.h"
#include "fuzz/generate/values.h"
#include "ir/build.h"
#include "ir/nibbles.h"

namespace tilesmith::fuzz {
namespace {

/// An element of a new operand that has some of the axes.
Expr read_new_operand(WorkloadBuilder& builder, Type type, const std::vector<Axis>& axes) {
  std::vector<Axis> kept = axes;
  if (builder.choices.chance(1, 2)) {
    std::erase_if(kept, [&](const Axis&) { return builder.choices.chance(1, 2); });
  }
  return builder.read(builder.operand(type, extents_of(kept)), variables_of(kept));
}

}  // namespace

void add_elementwise(WorkloadBuilder& builder, const Tensor& x) {
  const std::vector<Axis> axes = builder.axes(x.shape);
  std::vector<Expr> leaves = {builder.read(x, variables_of(axes))};
  if (builder.choices.chance(1, 2)) leaves.push_back(read_new_operand(builder, x.type, axes));
  if (!axes.empty() && builder.choices.chance(1, 6))
    leaves.push_back(builder.choices.pick(axes).var);
  builder.stage("Map", axes, combine(builder.choices, x.type, leaves));
}

/// Also reads earlier tensors, which gives them several consumers.
void add_join(WorkloadBuilder& builder, const Tensor& x) {
  const std::vector<Axis> axes = builder.axes(x.shape);
  std::vector<Expr> leaves = {builder.read(x, variables_of(axes))};
  for (int64_t left = builder.choices.between(1, 2); left > 0; --left) {
    Tensor other = builder.choices.pick(builder.tensors());
    if (!other.definition || other.name == x.name) other = builder.choices.pick(builder.tensors());
    if (element_count(other.shape) > 0) leaves.push_back(builder.read_broadcast(other, axes));
  }
  builder.stage("Join", axes, combine(builder.choices, x.type, leaves));
}

/// A ReLU, or one with a ceiling: what follows a reduction in most models.
void add_clamp(WorkloadBuilder& builder, const Tensor& x) {
  const std::vector<Axis> axes = builder.axes(x.shape);
  const Expr floored = max(as_type(numeric_type(x), builder.read(x, variables_of(axes))), 0);
  builder.stage("Clamp", axes, builder.choices.chance(1, 4) ? min(floored, 6) : floored);
}

void add_cast(WorkloadBuilder& builder, const Tensor& x) {
  const std::vector<Axis> axes = builder.axes(x.shape);
  const Expr value = decorate(builder.choices, builder.read(x, variables_of(axes)));
  builder.stage("Cast", axes,
                decorate(builder.choices, cast(builder.choices.pick(data_types), value)));
}

void add_data_division(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const Type type = is_integer(x.type) ? x.type : draw_integer_type(choices);
  const std::vector<Axis> axes = builder.axes(x.shape);
  const Expr dividend = decorate(choices, as_type(type, builder.read(x, variables_of(axes))));
  const Expr divisor = choices.chance(1, 2) ? read_new_operand(builder, type, axes)
                                            : draw_literal(choices, builder.arena(), type);
  const Op op = choices.pick(
      {Op::FloorDiv, Op::FloorMod, Op::TruncDiv, Op::TruncMod, Op::EucDiv, Op::EucMod});
  builder.stage("Divide", axes, decorate(choices, make(op, {dividend, divisor})));
}

void add_nibbles(WorkloadBuilder& builder, const Tensor& x) {
  Shape shape = x.shape;
  const bool packs = shape.back() > 1 && builder.choices.chance(1, 2);
  shape.back() = packs ? shape.back() / 2 : shape.back() * 2;
  const std::vector<Axis> axes = builder.axes(shape);
  const Expr last = axes.back().var;
  const auto byte_at = [&](Expr index) {
    std::vector<Expr> indices = variables_of(axes);
    indices.back() = index;
    return as_type(Type::U8, builder.read(x, indices));
  };
  builder.stage("Nibbles", axes,
                packs ? packed_nibbles(byte_at(last * 2), byte_at(last * 2 + 1))
                      : nibble_of(byte_at(floordiv(last, 2)), last,
                                  builder.choices.pick({Type::I8, Type::U8})));
}

void add_rule_instances(WorkloadBuilder& builder, const Tensor& x, std::span<const Expr> patterns) {
  const std::vector<Axis> axes = builder.axes(x.shape);
  Expr sum;
  for (const Expr pattern : patterns) {
    // Only an input of its own type brings a rule that type's extremes.
    const Type own = pattern.operands().empty() ? pattern.type() : pattern[0].type();
    const bool gets_input = own != Type::Index && own != Type::Bool && builder.choices.chance(1, 2);
    const Expr element =
        gets_input ? read_new_operand(builder, own, axes) : builder.read(x, variables_of(axes));
    const Expr instance = draw_instance(builder.choices, axes, pattern, element);
    // A float keeps its type only if it comes first.
    const Type type = sum ? sum.type() : is_float(instance.type()) ? instance.type() : Type::I64;
    sum = sum ? sum + as_type(type, instance) : as_type(type, instance);
    // A cast takes NaN for 0.
    if (is_float(instance.type()) && !is_float(type))
      sum = sum + cast(type, ne(instance, instance));
  }
  builder.stage("Rules", axes, sum);
}

void add_index_arithmetic(WorkloadBuilder& builder, const Tensor& x) {
  Choices& choices = builder.choices;
  const std::vector<Axis> axes = builder.axes(x.shape);
  const Expr element = builder.read(x, variables_of(axes));
  const Type type = is_integer(x.type) ? x.type : choices.pick({Type::I64, Type::I32});
  const auto depth = [&] { return choices.pick({1, 1, 1, 2, 2, 3, 4}); };
  if (choices.chance(1, 5)) {
    const Expr condition = draw_condition(choices, axes, depth() - 1);
    builder.stage("Mask", axes,
                  select(condition, element, draw_literal(choices, builder.arena(), x.type)));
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
  builder.stage("Index", axes, sum);
}

}  // namespace tilesmith::fuzz
