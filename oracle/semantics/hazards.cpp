#include "oracle/semantics/hazards.h"

namespace tilesmith::oracle {
namespace {

using Wide = __int128;

Wide exactly(Type integer, int64_t carried) {
  return integer == Type::U64 ? Wide{static_cast<uint64_t>(carried)} : Wide{carried};
}

template <class Number>
bool fits(Type integer, Number value) {
  return value > static_cast<Number>(exactly(integer, least(integer)) - 1) &&
         value < static_cast<Number>(exactly(integer, greatest(integer)) + 1);
}

}  // namespace

void Hazards::of_integers(Op op, Type type, Integer a, Integer b) {
  if (type == Type::Bool || type == Type::Index) return;
  if (is_integer_division(op) && (b.value == 0 || !b.decided)) met.insert(Hazard::DivisionByZero);
  const Wide x = exactly(type, a.value);
  const Wide y = exactly(type, b.value);
  Wide result = 0;
  bool wraps = false;
  if (op == Op::Add) result = x + y;
  if (op == Op::Sub) result = x - y;
  if (op == Op::Mul) wraps = __builtin_mul_overflow(x, y, &result);
  if (op == Op::Neg || (op == Op::Abs && x < 0) || (is_integer_division(op) && y == -1))
    result = -x;
  if (wraps || !fits(type, result)) met.insert(Hazard::Overflow);
}

void Hazards::of_cast(Type from, Type to, Integer x) {
  if (to != Type::Bool && !fits(to, exactly(from, x.value))) met.insert(Hazard::Overflow);
}

void Hazards::of_cast(Type to, const Enclosure& x) {
  if (to != Type::Bool && !(fits(to, x.low) && fits(to, x.high))) met.insert(Hazard::Overflow);
}

void Hazards::of_result(Op op, const Enclosure& x) {
  if (x.nan) met.insert(Hazard::Nan);
  const bool passes_on = op == Op::Const || op == Op::Load || op == Op::Select;
  if (!passes_on && x.has_numbers() && x.has_infinity()) met.insert(Hazard::Infinity);
}

}  // namespace tilesmith::oracle
