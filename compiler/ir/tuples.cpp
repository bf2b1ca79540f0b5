#include "ir/tuples.h"

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// As `transform` on the tensor's value, and each part keeps its position in the text.
void rewrite_value(Tensor& tensor, const std::function<Expr(Expr)>& change) {
  std::unordered_map<Expr, Expr> changed;
  for_each_node(tensor.definition->value, [&](Expr e) {
    std::vector<Expr> operands(e.operands().size());
    std::ranges::transform(e.operands(), operands.begin(),
                           [&](Expr old) { return changed.at(old); });
    changed[e] = change(operands.empty() ? e : with_operands(e, operands));
    if (!tensor.positions.contains(e)) return;
    const Position position = tensor.positions.at(e);
    tensor.positions.try_emplace(changed[e], position);
    for (Expr part = changed[e]; part.op() == Op::Cast; part = part[0])
      tensor.positions.try_emplace(part[0], position);
  });
  tensor.definition->value = changed.at(tensor.definition->value);
}

void substitute_in(Tensor& tensor, const Substitution& replacements) {
  rewrite_value(tensor, [&](Expr e) { return replacements.contains(e) ? replacements.at(e) : e; });
}

/// A constant, unless it has sizes.
Expr settled(Expr length) {
  return length.has_sizes() ? length : length.arena().index(capacity_of(length));
}

Expr count_of(std::span<const Axis> axes) {
  Expr count = axes[0].length();
  for (const Axis& axis : axes.subspan(1)) count = settled(count * axis.length());
  return count;
}

/// The value of each axis at the point that is `number` in row-major order.
Substitution point_at(std::span<const Axis> axes, Expr number) {
  Substitution point;
  for (size_t i = axes.size(); i-- > 1;) {
    const Expr divisor = settled(max(axes[i].length(), 1));
    point.emplace(axes[i].var, floormod(number, divisor));
    number = floordiv(number, divisor);
  }
  point.emplace(axes[0].var, number);
  return point;
}

Type carrier_of(std::span<const Tensor> members) {
  const auto all = [&](auto holds) { return std::ranges::all_of(members, holds, &Tensor::type); };
  if (all([&](Type type) { return type == members[0].type; })) return members[0].type;
  if (all(std::not_fn(is_float)))
    return all([](Type type) { return size_of(type) <= 4; }) ? Type::I32 : Type::I64;
  return all([](Type type) { return type == Type::F32 || size_of(type) <= 2; }) ? Type::F32
                                                                                : Type::F64;
}

/// Where the members of a tuple lie in their one scan.
class Turns {
 public:
  Turns(TensorName steps, std::span<const Tensor> members)
      : steps_(steps), carrier_(carrier_of(members)), axis_(step_axis(*members[0].definition)) {
    for (const Tensor& member : members) {
      first_[member.name] = count_;
      count_ += is_halved(member.type) ? 2 : 1;
    }
  }

  int64_t count() const { return count_; }

  /// What is stored for a member's value, in each of its turns.
  std::vector<Expr> stored(Expr value) const {
    if (!is_halved(value.type())) return {as_type(carrier_, value)};
    const Expr high = binary(Op::Shr, as_type(Type::U64, value), 32);
    return {cast(carrier_, cast(Type::U32, value)), cast(carrier_, high)};
  }

  /// For a load of a member, what reads it in the scan. Otherwise `e` itself.
  Expr redirected(Expr e) const {
    if (e.op() != Op::Load || !first_.contains(e.tensor())) return e;
    const auto at_turn = [&](int64_t turn) {
      std::vector<Expr> indices(e.operands().begin(), e.operands().end());
      Expr& step = indices[axis_];
      if (count_ > 1) step = step * count_;
      if (turn > 0) step = step + turn;
      if (e[axis_].is_const()) step = settled(step);
      return e.arena().load(steps_, carrier_, indices);
    };
    const int64_t turn = first_.at(e.tensor());
    if (!is_halved(e.type())) return as_type(e.type(), at_turn(turn));
    const Expr high = binary(Op::Shl, cast(Type::U64, at_turn(turn + 1)), 32);
    return as_type(e.type(), binary(Op::BitOr, high, cast(Type::U64, at_turn(turn))));
  }

 private:
  bool is_halved(Type type) const {
    return is_float(carrier_) && is_integer(type) && size_of(type) == 8;
  }

  TensorName steps_;
  Type carrier_;
  size_t axis_;
  std::map<TensorName, int64_t> first_;
  int64_t count_ = 0;
};

/// If any member is a reduction, makes each one over the same axis. The others have one term.
void share_reduction(std::span<Tensor> members) {
  const auto reducing = std::ranges::find_if(
      members, [](const Tensor& member) { return member.definition->reducer.has_value(); });
  if (reducing == members.end()) return;
  const Reducer reducer = *reducing->definition->reducer;
  const Expr term = reducing->definition->reduction_axes[0].var;
  Arena& arena = term.arena();
  const auto terms_of = [&](const Tensor& member) {
    return member.definition->reducer ? count_of(member.definition->reduction_axes)
                                      : arena.index(1);
  };
  Expr most = terms_of(*reducing);
  for (const Tensor& member : members) {
    if (terms_of(member) != most) most = settled(max(most, terms_of(member)));
  }
  for (Tensor& member : members) {
    Definition& definition = *member.definition;
    const Expr own = terms_of(member);
    if (definition.reducer) substitute_in(member, point_at(definition.reduction_axes, term));
    if (own != most) {
      definition.value =
          select(lt(term, own), definition.value, identity_of(arena, reducer, member.type));
    }
    definition.reducer = reducer;
    definition.reduction_axes = {axis_over(term, most)};
  }
}

/// The one scan of all the members.
Tensor interleaved(TensorName steps, std::vector<Tensor> members, const Turns& turns) {
  share_reduction(members);
  Definition scan = *members[0].definition;
  const Expr step = scan.step;
  const int64_t count = turns.count();
  std::vector<Expr> values;
  std::unordered_map<Expr, Position> positions;
  for (Tensor& member : members) {
    rewrite_value(member, [&](Expr e) {
      return e == step && count > 1 ? floordiv(step, count) : turns.redirected(e);
    });
    std::ranges::copy(turns.stored(member.definition->value), std::back_inserter(values));
    positions.merge(member.positions);
  }
  scan.value = values.back();
  for (int64_t turn = count - 1; turn > 0; --turn)
    scan.value = select(lt(floormod(step, count), turn), values[turn - 1], scan.value);
  Axis& axis = scan.axes[step_axis(scan)];
  if (count > 1) axis = axis_over(step, settled(axis.length() * count));

  Tensor tensor = define(steps, Role::Let, std::move(scan));
  tensor.position = members[0].position;
  tensor.positions = std::move(positions);
  return tensor;
}

/// The scan, and each member over `axes` as its element at `indices`.
std::vector<Tensor> with_reads(TensorName steps, const std::vector<Tensor>& members,
                               const std::vector<Axis>& axes, std::span<const Expr> indices) {
  const Turns turns(steps, members);
  std::vector<Tensor> tensors = {interleaved(steps, members, turns)};
  for (const Tensor& member : members) {
    const Expr value = turns.redirected(member.at(indices[0].arena(), indices));
    tensors.push_back(define(member.name, member.role, {.axes = axes, .value = value}));
    tensors.back().position = member.position;
  }
  return tensors;
}

}  // namespace

std::vector<Tensor> coupled_scans(TensorName steps, const std::vector<Tensor>& members) {
  const std::vector<Axis>& axes = members[0].definition->axes;
  return with_reads(steps, members, axes, variables_of(axes));
}

// Step 0 holds the starts, and step k what the first k terms have made of them.
std::vector<Tensor> folded(TensorName steps, std::vector<Tensor> members,
                           std::span<const Accumulator> accumulators) {
  const std::vector<Axis> axes = members[0].definition->axes;
  const std::vector<Axis> terms = members[0].definition->reduction_axes;
  const Expr step = terms[0].var;
  const Expr count = count_of(terms);
  std::vector<Expr> indices = variables_of(axes);
  indices.push_back(step - 1);
  Substitution before = point_at(terms, step - 1);
  Expr is_first = lt(step, 1);
  // With an empty axis there is no later step. This spells that out for the proofs of bounds.
  const auto may_be_empty = [](const Axis& axis) {
    return axis.open && capacity_of(-axis.open + 1) > 0;
  };
  if (terms.size() > 1 && std::ranges::any_of(terms, may_be_empty)) {
    for (const Axis& axis : terms) is_first = either(is_first, lt(axis.length(), 1));
    before[step] = min(before[step], terms[0].length() - 1);
  }
  for (size_t i = 0; i < members.size(); ++i)
    before.emplace(accumulators[i].var, members[i].at(step.arena(), indices));
  for (size_t i = 0; i < members.size(); ++i) {
    substitute_in(members[i], before);
    Definition& scan = *members[i].definition;
    scan.axes.push_back(axis_over(step, settled(count + 1)));
    scan.reduction_axes.clear();
    scan.value = select(is_first, accumulators[i].start, scan.value);
    scan.step = step;
  }
  indices.back() = count;
  return with_reads(steps, members, axes, indices);
}

}  // namespace tilesmith
