#include "arith/bounds/bounds.h"

#include "arith/bounds/congruence.h"
#include "arith/modes.h"
#include "arith/simplify/fold.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

constexpr Range nothing{1, 0};
constexpr Range true_or_false{0, 1};

Range joined(Range a, Range b) {
  return a.is_empty() ? b : b.is_empty() ? a : hull(a, b);
}

/// What is left of any value under a mask from this range.
Range masked(Range mask) {
  return mask.min >= 0 ? Range{0, mask.max} : Range{};
}

Range truth(bool always, bool never) {
  return {always ? 1 : 0, never && !always ? 0 : 1};
}

/// For divisors of one sign, over which a quotient is monotonic in each operand.
Range divided_by_one_sign(Op op, Range a, Range b) {
  if (b.is_empty()) return nothing;
  const DivisionMode mode = mode_of(op);
  Range quotient = nothing;
  for (const Wide dividend : {a.min, a.max}) {
    for (const Wide divisor : {b.min, b.max}) {
      quotient = joined(quotient, Range::point(*compute(quotient_op(mode), dividend, divisor)));
    }
  }
  if (!is_remainder(op)) return quotient;

  const Wide largest = std::max(-b.min, b.max) - 1;
  const bool may_be_negative =
      mode == DivisionMode::Trunc ? a.min < 0 : op == Op::FloorMod && b.min < 0;
  const bool may_be_positive = mode == DivisionMode::Trunc ? a.max > 0 : !may_be_negative;
  Range remainder{may_be_negative ? -largest : 0, may_be_positive ? largest : 0};
  // A remainder of the dividend's own sign is no larger than the dividend.
  if (a.min >= 0 || mode == DivisionMode::Trunc)
    remainder = remainder & Range{.max = std::max<Wide>(a.max, 0)};
  if (a.max <= 0 || mode == DivisionMode::Trunc)
    remainder = remainder & Range{.min = std::min<Wide>(a.min, 0)};
  return remainder & (a - (quotient * b));
}

/// The exact result of an integer operation, before it is made to fit its type.
class Transfer {
 public:
  Transfer(Context& context, Expr e) : context_(context), e_(e) {}

  Summary apply() {
    if (e_.op() == Op::Cast) return conversion();
    if (e_.op() == Op::Select) return selection();
    if (is_comparison(e_.op())) return {truth_of(context_, e_.op(), e_[0], e_[1])};
    if (is_integer_division(e_.op())) return division();
    if (e_.op() == Op::Size) return {{e_.least(), e_.most()}};
    if (e_.op() == Op::Var || e_.op() == Op::Load) return {Range::of(e_.type())};

    const Summary a = operand(0);
    const Summary b = operand(e_.operands().size() - 1);
    switch (e_.op()) {
      case Op::Neg: return {-a.range, -a.congruence};
      case Op::Abs:
        return {greater(a.range, -a.range) & Range{.min = 0}, hull(a.congruence, -a.congruence)};
      case Op::Add: return {a.range + b.range, a.congruence + b.congruence};
      case Op::Sub: return {a.range - b.range, a.congruence + -b.congruence};
      case Op::Mul:
        return {(a.range * b.range) & (e_[0] == e_[1] ? Range{.min = 0} : Range{}),
                a.congruence * b.congruence};
      case Op::And:
      case Op::Min: return {lesser(a.range, b.range), hull(a.congruence, b.congruence)};
      case Op::Or:
      case Op::Max: return {greater(a.range, b.range), hull(a.congruence, b.congruence)};
      case Op::Not: return {Range::point(1) - a.range};
      case Op::BitAnd: return {masked(a.range) & masked(b.range)};
      default: return {};
    }
  }

 private:
  /// A sum is analysed as a whole once, where something other than a sum uses it.
  Summary operand(size_t index) {
    Context& around = context_.around_operand(e_, index);
    Summary summary = summarize(around, e_[index]);
    if (!is_linear(e_) && is_linear(e_[index])) summary.range = range_of(around, e_[index]);
    return summary;
  }

  Summary conversion() {
    if (is_float(e_[0].type())) return {Range::of(e_.type())};
    const Summary a = operand(0);
    if (e_.type() == Type::Bool) return {truth(!a.range.contains(0), a.range.is(0))};
    if (e_.type() == Type::Index && a.range.max > INT64_MAX) {
      return {lesser(a.range, Range::point(INT64_MAX))};
    }
    return {a.range, a.congruence};
  }

  Summary selection() {
    const Range condition = operand(0).range;
    const bool never_true = condition.is(0) || context_.around_operand(e_, 1).unreachable;
    const bool never_false = condition.is(1) || context_.around_operand(e_, 2).unreachable;
    const Summary a = operand(never_true ? 2 : 1);
    const Summary b = operand(never_false ? 1 : 2);
    return {hull(a.range, b.range), hull(a.congruence, b.congruence)};
  }

  Summary division() {
    const Op op = e_.op();
    const Summary a = operand(0);
    const Summary b = operand(1);
    Summary result{joined(divided_by_one_sign(op, a.range, b.range & Range{.max = -1}),
                          divided_by_one_sign(op, a.range, b.range & Range{.min = 1})),
                   divided(op, a.congruence, b.congruence)};
    if (!b.range.contains(0) || range_of(context_, ne(e_[1], 0)).is(1)) return result;
    if (e_.type() == Type::Index) {
      result.is_safe = false;
      return result;
    }
    return {joined(result.range, is_remainder(op) ? a.range : Range::point(0))};
  }

  Context& context_;
  Expr e_;
};

void apply_facts(const Context& context, Expr e, Summary& summary) {
  for (const Context* at = &context; at != nullptr; at = at->parent) {
    if ((e.name_bits() & ~at->facts.names) != 0) continue;
    for (const auto& [subject, range] : at->facts.ranges) {
      if (subject == e) summary.range = summary.range & range;
    }
    for (const auto& [subject, residue] : at->facts.congruences) {
      if (subject == e) summary.congruence = stronger(summary.congruence, residue);
    }
  }
}

Summary summarize_integer(Context& context, Expr e) {
  Summary summary = Transfer(context, e).apply();
  const Range representable = Range::of(e.type());
  if (!representable.contains(summary.range)) {
    // Data wraps. An index that would leave 64 bits is a fault, so it is not one of the values.
    if (e.type() == Type::Index) {
      summary.is_safe = false;
      summary.range = summary.range & representable;
    } else {
      summary = {representable};
    }
  }
  apply_facts(context, e, summary);
  summary.range = tightened(summary.range, summary.congruence);
  // With no possible value the node is never evaluated, and any answer is right.
  if (summary.range.is_empty()) summary.range = Range::point(0);
  if (summary.range.is_point()) summary.congruence = residue_class(0, summary.range.min);
  return summary;
}

}  // namespace

Summary summarize(Context& context, Expr e) {
  if (e.is_const()) {
    if (is_float(e.type())) return {};
    return {Range::point(value_of(e)), residue_class(0, value_of(e))};
  }
  Context& home = context.home_of(e);
  if (const Summary* known = home.summaries.find(e)) return *known;

  // Operands come first, from this small frame, because the recursion is as deep as `e`.
  bool operands_are_total = true;
  for (size_t i = 0; i < e.operands().size(); ++i) {
    if (!summarize(home.around_operand(e, i), e[i]).is_total) operands_are_total = false;
  }
  Summary summary = is_float(e.type()) ? Summary{} : summarize_integer(home, e);
  summary.is_total = summary.is_safe && operands_are_total;
  home.summaries.set(e, summary);
  return summary;
}

Range range_of(Context& context, Expr e) {
  if (!is_linear(e)) return summarize(context, e).range;
  Context& home = context.home_of(e);
  if (const Range* known = home.sum_ranges.find(e)) return *known;
  const Summary summary = summarize(home, e);
  Range range = tightened(summary.range & range_of(home, Sum(e)), summary.congruence);
  if (range.is_empty()) range = summary.range;
  home.sum_ranges.set(e, range);
  return range;
}

Range difference_of(Context& context, Expr a, Expr b) {
  if (a == b) return Range::point(0);
  const Range apart = range_of(context, a) - range_of(context, b);
  if (a.type() != Type::Index || a.is_const() || b.is_const()) return apart;
  const Range together = apart & range_of(context, Sum(a).add(Sum(b), -1));
  return together.is_empty() ? apart : together;
}

Range truth_of(Context& context, Op op, Expr a, Expr b) {
  if (is_float(a.type())) return true_or_false;
  const Range difference = difference_of(context, a, b);
  switch (op) {
    case Op::Lt: return truth(difference.max < 0, difference.min >= 0);
    case Op::Le: return truth(difference.max <= 0, difference.min > 0);
    case Op::Gt: return truth(difference.min > 0, difference.max <= 0);
    case Op::Ge: return truth(difference.min >= 0, difference.max < 0);
    default: break;
  }
  const Congruence residue = summarize(context, a).congruence + -summarize(context, b).congruence;
  const Range equal = truth(difference.is(0), !difference.contains(0) || !contains(residue, 0));
  return op == Op::Eq ? equal : Range::point(1) - equal;
}

}  // namespace tilesmith::arith
