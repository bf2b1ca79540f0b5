#include "arith/evaluate.h"

#include "arith/simplify/fold.h"
#include "support/error.h"

namespace tilesmith::arith {

Evaluator::Evaluator(std::span<const Axis> axes, std::span<const Expr> guards,
                     std::span<const Expr> roots)
    : extents_(extents_of(axes)), point_(axes.size()), values_(axes.size()) {
  for (uint32_t i = 0; i < axes.size(); ++i) slots_.set(axes[i].var, i);
  for (const Expr guard : guards) guards_.push_back(compile(guard));
  guard_code_size_ = code_.size();
  for (const Expr root : roots) roots_.push_back(compile(root));
}

uint32_t Evaluator::compile(Expr e) {
  if (const uint32_t* slot = slots_.find(e)) return *slot;
  invariant(e.op() != Op::Var && e.op() != Op::Size && e.op() != Op::Load,
            "cannot enumerate a load or a free variable");
  Instruction instruction{.op = e.op(), .is_bool = e.type() == Type::Bool};
  for (size_t i = 0; i < e.operands().size(); ++i) {
    std::ranges::fill(std::span(instruction.operands).subspan(i), compile(e[i]));
  }
  instruction.result = static_cast<uint32_t>(values_.size());
  values_.emplace_back(e.int_value());
  if (!e.is_const()) code_.push_back(instruction);
  slots_.set(e, instruction.result);
  return instruction.result;
}

void Evaluator::run(std::span<const Instruction> code) {
  for (const auto& [op, is_bool, slot, operands] : code) {
    const std::optional<int64_t> a = values_[operands[0]];
    const std::optional<int64_t> b = values_[operands[1]];
    std::optional<int64_t>& result = values_[slot];
    result.reset();
    if (!a) continue;
    if (op == Op::Select) {
      result = values_[operands[*a != 0 ? 1 : 2]];
    } else if (op == Op::Cast) {
      result = is_bool && *a != 0 ? 1 : *a;
    } else if (const auto exact = b ? compute(op, *a, *b) : std::nullopt) {
      if (fits_64_bits(*exact)) result = static_cast<int64_t>(*exact);
    }
  }
}

bool Evaluator::move_to(std::span<const int64_t> point) {
  for (size_t i = 0; i < point.size(); ++i) values_[i] = point_[i] = point[i];
  run(std::span(code_).first(guard_code_size_));
  // One guard may have no value where another, which protects it, is false.
  if (std::ranges::any_of(guards_, [&](uint32_t guard) { return values_[guard] != 1; }))
    return false;
  run(std::span(code_).subspan(guard_code_size_));
  return true;
}

bool Evaluator::sweep(const std::function<bool()>& visit) {
  if (std::ranges::any_of(extents_, [](int64_t extent) { return extent <= 0; })) return true;
  std::ranges::fill(point_, 0);
  while (true) {
    if (move_to(point_) && !visit()) return false;
    size_t axis = point_.size();
    for (; axis > 0 && ++point_[axis - 1] == extents_[axis - 1]; --axis) point_[axis - 1] = 0;
    if (axis == 0) return true;
  }
}

}  // namespace tilesmith::arith
