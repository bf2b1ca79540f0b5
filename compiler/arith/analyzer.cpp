#include "arith/analyzer.h"

#include "arith/bounds/bounds.h"
#include "arith/bounds/congruence.h"
#include "arith/simplify/simplify.h"

namespace tilesmith {

Analyzer::Analyzer(const ArithOptions& options) {
  const auto tree = std::make_shared<arith::Contexts>();
  tree->options = options;
  context_ = {tree, &tree->all.emplace_back(arith::Context{.tree = tree.get()})};
}

Analyzer::Analyzer(const Analyzer& relative, arith::Context& context)
    : context_(relative.context_, &context) {}

Analyzer Analyzer::with(Expr var, Interval range) const {
  return {*this, context_->with(var, {range.min, range.max})};
}

Analyzer Analyzer::with(std::span<const Axis> axes) const {
  return {*this, context_->with(axes)};
}

Analyzer Analyzer::assuming(Expr condition) const {
  return {*this, context_->assuming(condition, arith::Memory::MayChange)};
}

const ArithOptions& Analyzer::options() const {
  return context_->tree->options;
}

Expr Analyzer::simplify(Expr e) const {
  return arith::simplify_fully(*context_, e);
}

bool Analyzer::can_prove(Expr condition) const {
  if (context_->unreachable || range_of(*context_, condition).is(1)) return true;
  if (condition.op() == Op::And) return can_prove(condition[1]) && can_prove(condition[0]);
  return simplify(condition).is(1);
}

Interval Analyzer::bounds(Expr index) const {
  // Each form can be the tighter: a guard speaks of one, and terms cancel in the other.
  const arith::Range written = range_of(*context_, index);
  arith::Range range = written & range_of(*context_, simplify(index));
  if (range.is_empty()) range = written;
  return {static_cast<int64_t>(range.min), static_cast<int64_t>(range.max)};
}

Congruence Analyzer::congruence(Expr index) const {
  return arith::stronger(summarize(*context_, index).congruence,
                         summarize(*context_, simplify(index)).congruence);
}

bool Analyzer::can_speculate(Expr e) const {
  return !e.reads_memory() && summarize(*context_, e).is_total;
}

}  // namespace tilesmith
