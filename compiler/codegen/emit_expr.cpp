#include "codegen/emit_expr.h"

#include <algorithm>

#include "codegen/elementary/elementary.h"

namespace tilesmith {

using llvm::Value;

ActiveLanes narrowed(Builder& builder, const ActiveLanes& active, Value* condition) {
  return {active.count,
          active.mask != nullptr ? builder.CreateAnd(active.mask, condition) : condition};
}

const Lanes* ExprEmitter::find_emitted(Expr e) const {
  for (const ExprEmitter* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const auto found = scope->emitted_.find(e); found != scope->emitted_.end())
      return &found->second;
  }
  return nullptr;
}

bool ExprEmitter::needs_load(Expr e, std::unordered_set<Expr>& seen) const {
  if (!e.reads_memory() || find_emitted(e) != nullptr || !seen.insert(e).second) return false;
  return e.op() == Op::Load ||
         std::ranges::any_of(e.operands(), [&](Expr operand) { return needs_load(operand, seen); });
}

Lanes ExprEmitter::emit(Expr e) {
  if (const Lanes* done = find_emitted(e)) return *done;
  const Lanes lanes = emit_new(e);
  emitted_.emplace(e, lanes);
  return lanes;
}

Lanes ExprEmitter::emit_new(Expr e) {
  if (e.is_const()) {
    llvm::Type* type = register_type(b_, e.type());
    return {is_float(e.type()) ? llvm::ConstantFP::get(type, e.float_value())
                               : llvm::ConstantInt::get(type, e.int_value(), is_signed(e.type()))};
  }
  if (e.op() == Op::Var || e.op() == Op::Size) return frame_.variables.at(e);
  if (const auto ahead = frame_.loaded.find(e); ahead != frame_.loaded.end())
    return {from_memory(b_, e.type(), ahead->second)};
  if (e.op() == Op::Load)
    return {
        from_memory(b_, e.type(), load(b_, frame_.buffers.at(e.tensor()), emit(e[0]), active_))};
  if (e.op() == Op::Select) return emit_select(e);
  if (const auto linear = emit_linear(e)) return *linear;
  if (Value* dot_product = emit_dot_product(e)) return {dot_product};

  const bool uniform =
      std::ranges::all_of(e.operands(), [&](Expr operand) { return emit(operand).is_uniform(); });
  llvm::SmallVector<Value*, 2> operands;
  for (const Expr operand : e.operands())
    operands.push_back(uniform ? emit(operand).value : emit_vector(operand));
  if (e.type() == Type::F32 && cpu_.has("avx512bw")) {
    if (Value* shorter = emit_with_avx512(b_, e.op(), operands.front(), operands.back()))
      return {shorter};
  }
  return {e.op() == Op::Cast ? convert(b_, e[0].type(), e.type(), operands[0])
                             : operate(b_, e.op(), e[0].type(), operands)};
}

std::optional<Lanes> ExprEmitter::emit_linear(Expr e) {
  const Op op = e.op();
  if (e.type() != Type::Index || (op != Op::Add && op != Op::Sub && op != Op::Mul && op != Op::Neg))
    return std::nullopt;
  const Lanes x = emit(e.operands().front());
  const Lanes y = emit(e.operands().back());
  if (x.is_vector() || y.is_vector()) return std::nullopt;

  int64_t stride = 0;
  bool unknown = false;
  if (op == Op::Add) {
    unknown = __builtin_add_overflow(x.stride, y.stride, &stride);
  } else if (op != Op::Mul) {
    unknown = __builtin_sub_overflow(op == Op::Sub ? x.stride : 0, y.stride, &stride);
  } else if (e[0].is_const() || e[1].is_const()) {
    unknown = __builtin_mul_overflow(x.stride + y.stride, e[e[0].is_const() ? 0 : 1].int_value(),
                                     &stride);
  } else {
    unknown = x.stride != 0 || y.stride != 0;
  }
  if (unknown) return std::nullopt;
  return Lanes{operate(b_, op, Type::Index, std::array{x.value, y.value}), stride};
}

Lanes ExprEmitter::emit_guarded(Expr e, const ActiveLanes& active) const {
  ExprEmitter inner(b_, frame_, cpu_);
  inner.active_ = active;
  inner.outer_ = this;
  inner.shared_sides_ = shared_sides_;
  return inner.emit(e);
}

Lanes ExprEmitter::emit_select(Expr e) {
  const Lanes condition = emit(e[0]);
  for (const Expr part : shared_sides_->of(e)) emit(part);
  // Only loads need guarding, and of those only the ones not done already.
  const auto is_safe = [&](Expr side) {
    std::unordered_set<Expr> seen;
    return !needs_load(side, seen);
  };
  if (is_safe(e[1]) && is_safe(e[2])) {
    const bool uniform =
        condition.is_uniform() && emit(e[1]).is_uniform() && emit(e[2]).is_uniform();
    Value* then = uniform ? emit(e[1]).value : emit_vector(e[1]);
    return {b_.CreateSelect(condition.value, then, uniform ? emit(e[2]).value : emit_vector(e[2]))};
  }

  const auto side_under = [&](Expr side, const ActiveLanes& active, bool is_scalar = false) {
    return [this, side, active, is_scalar] {
      const Lanes lanes = emit_guarded(side, active);
      return is_scalar ? lanes.value : as_vector(b_, lanes, active.count);
    };
  };
  if (condition.is_uniform()) {
    const auto is_uniform = [&](Expr var) { return frame_.variables.at(var).is_uniform(); };
    const bool is_scalar = active_.count == 1 || std::ranges::all_of(variables_in(e), is_uniform);
    return {emit_branches(b_, condition.value, side_under(e[1], active_, is_scalar),
                          side_under(e[2], active_, is_scalar))};
  }

  const auto masked_side = [&](Expr side, Value* picked) {
    if (is_safe(side)) return emit_vector(side);
    const ActiveLanes active = narrowed(b_, active_, picked);
    llvm::Type* type = llvm::FixedVectorType::get(register_type(b_, e.type()), active.count);
    return emit_branches(b_, b_.CreateOrReduce(active.mask), side_under(side, active),
                         [&] { return llvm::Constant::getNullValue(type); });
  };
  Value* then = masked_side(e[1], condition.value);
  return {b_.CreateSelect(condition.value, then, masked_side(e[2], b_.CreateNot(condition.value)))};
}

}  // namespace tilesmith
