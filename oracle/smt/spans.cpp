#include "oracle/smt/spans.h"

#include "arith/modes.h"
#include "oracle/semantics/scalar.h"

namespace tilesmith::smt {
namespace {

Interval values_of(Type type) {
  return {oracle::least(type), type == Type::U64 ? INT64_MAX : oracle::greatest(type)};
}

Interval joined(Interval a, Interval b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}

/// For an operation that is monotonic in each operand while the other is held.
std::optional<Interval> at_corners(Op op, Interval a, Interval b) {
  std::optional<Interval> result;
  for (const int64_t x : {a.min, a.max}) {
    for (const int64_t y : {b.min, b.max}) {
      const std::optional<int64_t> value = oracle::integer_operation(op, Type::Index, x, y);
      if (!value) return std::nullopt;
      result = joined(result.value_or(Interval{*value, *value}), {*value, *value});
    }
  }
  return result;
}

}  // namespace

Spans::Spans(std::span<const Variable> variables) {
  for (const auto& [var, range] : variables) known_[var] = range;
}

std::optional<Interval> Spans::exact(Expr e) {
  if (const auto found = known_.find(e); found != known_.end()) return found->second;
  const std::optional<Interval> span = is_integer(e.type()) ? compute(e) : std::nullopt;
  return known_[e] = span;
}

bool Spans::fits(Expr e) {
  const std::optional<Interval> span = exact(e);
  return span && joined(*span, values_of(e.type())) == values_of(e.type());
}

std::optional<Interval> Spans::of(Expr e) {
  if (e.type() == Type::Bool) return Interval{0, 1};
  if (fits(e)) return exact(e);
  const bool wraps_within_64_bits =
      is_integer(e.type()) && e.type() != Type::Index && e.type() != Type::U64;
  return wraps_within_64_bits ? std::optional(values_of(e.type())) : std::nullopt;
}

std::optional<Interval> Spans::compute(Expr e) {
  if (e.is_const()) {
    if (e.type() == Type::U64 && e.int_value() < 0) return std::nullopt;
    return Interval{e.int_value(), e.int_value()};
  }
  if (e.operands().empty()) return std::nullopt;
  if (is_bitwise(e.op())) return std::nullopt;
  const std::optional<Interval> a = of(e[e.op() == Op::Select ? 1 : 0]);
  const std::optional<Interval> b = of(e.operands().back());
  if (!a || !b) return std::nullopt;
  if (e.op() == Op::Cast || e.op() == Op::Select) return joined(*a, *b);
  if (is_integer_division(e.op()) && b->min <= 0 && b->max >= 0) return std::nullopt;
  if (is_remainder(e.op())) {
    const int64_t largest = b->min > 0 ? b->max - 1 : -(b->min + 1);
    const bool may_be_negative =
        e.op() == Op::TruncMod ? a->min < 0 : e.op() == Op::FloorMod && b->min < 0;
    return Interval{may_be_negative ? -largest : 0, largest};
  }
  const std::optional<Interval> span = at_corners(e.op(), *a, *b);
  return span && e.op() == Op::Abs ? Interval{0, span->max} : span;
}

}  // namespace tilesmith::smt
