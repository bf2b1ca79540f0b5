#include "oracle/smt/encoding.h"

#include <fmt/core.h>

#include "arith/modes.h"
#include "ir/traverse.h"
#include "oracle/semantics/scalar.h"
#include "support/error.h"

namespace tilesmith::smt {
namespace {

z3::expr conjunction(const z3::expr& a, const z3::expr& b) {
  return a.is_true() || z3::eq(a, b) ? b : b.is_true() ? a : a && b;
}

z3::expr less(Type type, const z3::expr& a, const z3::expr& b) {
  if (type == Type::Bool) return !a && b;
  return a.is_bv() && is_unsigned(type) ? z3::ult(a, b) : a < b;
}

z3::expr bit_vector_division(Op op, Type type, const z3::expr& a, const z3::expr& b) {
  z3::expr quotient = is_unsigned(type) ? z3::udiv(a, b) : a / b;
  z3::expr remainder = is_unsigned(type) ? z3::urem(a, b) : z3::srem(a, b);
  if (is_signed(type) && op != Op::TruncDiv && op != Op::TruncMod) {
    const bool floors = op == Op::FloorDiv || op == Op::FloorMod;
    const z3::expr down = remainder < 0 && b > 0;
    const z3::expr other = (floors ? remainder > 0 : remainder < 0) && b < 0;
    quotient =
        z3::ite(down, quotient - 1, z3::ite(other, floors ? quotient - 1 : quotient + 1, quotient));
    remainder = z3::ite(down, remainder + b,
                        z3::ite(other, floors ? remainder + b : remainder - b, remainder));
  }
  return is_remainder(op) ? z3::ite(b == 0, a, remainder) : z3::ite(b == 0, b, quotient);
}

}  // namespace

Encoder::Encoder(z3::context& context, Representation representation,
                 std::span<const Variable> ranges)
    : context_(context),
      theory_(representation.theory),
      index_bits_(representation.index_bits),
      spans_(ranges),
      definitions_(context) {}

Term Encoder::encode(Expr root) {
  for_each_node(root, [&](Expr e) {
    if (!terms_.contains(e)) terms_.emplace(e, encode_node(e));
  });
  return terms_.at(root);
}

Term Encoder::encode_node(Expr e) {
  const z3::expr yes = context_.bool_val(true);
  const auto operand = [&](size_t i) -> const Term& { return terms_.at(e[i]); };
  if (e.op() == Op::Select) {
    const auto picked = [&](z3::expr Term::* part) {
      const z3::expr& then = operand(1).*part;
      const z3::expr& otherwise = operand(2).*part;
      return z3::eq(then, otherwise) ? then : z3::ite(operand(0).value, then, otherwise);
    };
    return {picked(&Term::value), conjunction(operand(0).has_divisors, picked(&Term::has_divisors)),
            conjunction(operand(0).fits, picked(&Term::fits))};
  }

  Term term{yes, yes, yes};
  if (e.operands().empty()) {
    term.value = leaf(e);
  } else if (e.op() == Op::Fma) {
    term.value = float_fma(e.type(), operand(0).value, operand(1).value, operand(2).value);
    for (size_t i = 0; i < e.operands().size(); ++i) {
      term.has_divisors = conjunction(term.has_divisors, operand(i).has_divisors);
      term.fits = conjunction(term.fits, operand(i).fits);
    }
  } else {
    const Term& a = operand(0);
    const Term& b = operand(e.operands().size() - 1);
    term = {operation(e, a.value, b.value), conjunction(a.has_divisors, b.has_divisors),
            conjunction(a.fits, b.fits)};
    if (e.type() == Type::Index && is_integer_division(e.op()) &&
        (!e[1].is_const() || e[1].is(0))) {
      term.has_divisors = conjunction(term.has_divisors, b.value != 0);
    }
  }
  if (e.type() == Type::Index && theory_ == Theory::Integers && !spans_.fits(e)) {
    term.fits = conjunction(term.fits, in_range(Type::Index, term.value));
  }
  return term;
}

unsigned Encoder::width_of(Type type) const {
  return type == Type::Index ? index_bits_ : 8 * size_of(type);
}

z3::sort Encoder::sort_of(Type type) {
  if (type == Type::Bool) return context_.bool_sort();
  if (is_float(type)) return float_sort(context_, type);
  return theory_ == Theory::Integers ? context_.int_sort() : context_.bv_sort(width_of(type));
}

z3::expr Encoder::number(Type type, int64_t bits) {
  if (type == Type::Bool) return context_.bool_val(bits != 0);
  if (theory_ == Theory::BitVectors) return context_.bv_val(bits, width_of(type));
  return type == Type::U64 ? context_.int_val(static_cast<uint64_t>(bits)) : context_.int_val(bits);
}

z3::expr Encoder::in_range(Type type, const z3::expr& a) {
  return a >= number(type, oracle::least(type)) && a <= number(type, oracle::greatest(type));
}

z3::expr Encoder::wrapped(Expr e, const z3::expr& a) {
  const Type type = e.type();
  if (type == Type::Index || !a.is_int() || spans_.fits(e)) return a;
  const z3::expr count =
      number(type, oracle::greatest(type)) - number(type, oracle::least(type)) + 1;
  const z3::expr turns = context_.int_const(fmt::format("{}!{}", to_string(type), a.id()).c_str());
  const z3::expr reduced = a - count.simplify() * turns;
  definitions_.push_back(in_range(type, reduced));
  return z3::ite(in_range(type, a), a, reduced);
}

z3::expr Encoder::leaf(Expr e) {
  if (e.is_const()) {
    return is_float(e.type()) ? float_constant(context_, e.type(), e.float_value())
                              : number(e.type(), e.int_value());
  }
  invariant(e.op() == Op::Var, "a conjecture reads memory");
  z3::expr variable = context_.constant(e.name().c_str(), sort_of(e.type()));
  if (variable.is_int() && e.type() != Type::Index)
    definitions_.push_back(in_range(e.type(), variable));
  return variable;
}

/// Z3 takes a shift's count as unsigned, and shifts every bit out, as the language does.
static z3::expr on_bit_vectors(Op op, Type type, const z3::expr& a, const z3::expr& b) {
  switch (op) {
    case Op::BitAnd: return a & b;
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::BitNot: return ~a;
    case Op::Shl: return z3::shl(a, b);
    default: return is_signed(type) ? z3::ashr(a, b) : z3::lshr(a, b);
  }
}

z3::expr Encoder::operation(Expr e, const z3::expr& a, const z3::expr& b) {
  const Type type = e[0].type();
  if (e.op() == Op::Cast) return conversion(e, a);
  if (is_float(type)) return float_operation(e, a, b);
  if (is_bitwise(e.op()) && a.is_bv()) return on_bit_vectors(e.op(), type, a, b);
  if (is_bitwise(e.op())) {
    const unsigned width = width_of(type);
    return z3::bv2int(on_bit_vectors(e.op(), type, z3::int2bv(width, a), z3::int2bv(width, b)),
                      is_signed(type));
  }
  if (is_integer_division(e.op())) {
    if (a.is_bv()) return bit_vector_division(e.op(), type, a, b);
    z3::expr result = integer_division(e, a, b);
    // Only the least value divided by -1 is out of range.
    if (type == Type::Index || is_remainder(e.op()) || !is_signed(type) || spans_.fits(e))
      return result;
    return z3::ite(result > number(type, oracle::greatest(type)), a, result);
  }
  switch (e.op()) {
    case Op::Neg: return wrapped(e, -a);
    case Op::Abs: return z3::ite(less(type, a, number(type, 0)), wrapped(e, -a), a);
    case Op::Add: return wrapped(e, a + b);
    case Op::Sub: return wrapped(e, a - b);
    case Op::Mul: return wrapped(e, a * b);
    case Op::Min: return z3::ite(less(type, b, a), b, a);
    case Op::Max: return z3::ite(less(type, a, b), b, a);
    case Op::Lt: return less(type, a, b);
    case Op::Le: return !less(type, b, a);
    case Op::Gt: return less(type, b, a);
    case Op::Ge: return !less(type, a, b);
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::Not: return !a;
    case Op::And: return a && b;
    case Op::Or: return a || b;
    default: internal_error("an integer operation has no encoding");
  }
}

/// Straight from the definition of each mode: a = b * q + r, with r in the range that the mode
/// gives it. A zero divisor gives q = 0 and r = a.
z3::expr Encoder::integer_division(Expr e, const z3::expr& a, const z3::expr& b) {
  // Where the modes cannot differ they share one quotient, and Z3 need not find that out.
  const auto is_at_least = [&](Expr operand, int64_t least) {
    return spans_.of(operand).value_or(Interval{}).min >= least;
  };
  DivisionMode mode = mode_of(e.op());
  if (mode == DivisionMode::Floor && is_at_least(e[1], 1)) mode = DivisionMode::Euclid;
  if (mode == DivisionMode::Trunc && is_at_least(e[0], 0)) mode = DivisionMode::Euclid;

  const std::string name = fmt::format("{}!{}!{}", to_string(mode), a.id(), b.id());
  z3::expr q = context_.int_const(("q!" + name).c_str());
  z3::expr r = context_.int_const(("r!" + name).c_str());
  definitions_.push_back(a == b * q + r);
  definitions_.push_back(z3::implies(b == 0, q == 0));
  definitions_.push_back(z3::implies(b > 0, -b < r && r < b));
  definitions_.push_back(z3::implies(b < 0, b < r && r < -b));
  if (mode == DivisionMode::Euclid) {
    definitions_.push_back(z3::implies(b != 0, r >= 0));
  } else {
    const bool floors = mode == DivisionMode::Floor;
    definitions_.push_back(z3::implies(floors ? b > 0 : a >= 0, r >= 0));
    definitions_.push_back(z3::implies(floors ? b < 0 : a <= 0, r <= 0));
  }
  if (is_remainder(e.op())) return r;
  if (const auto span = spans_.exact(e)) {
    definitions_.push_back(q >= context_.int_val(span->min) && q <= context_.int_val(span->max));
  }
  return q;
}

z3::expr Encoder::conversion(Expr e, const z3::expr& a) {
  const Type from = e[0].type();
  const Type to = e.type();
  if (from == to) return a;
  if (is_float(from) || is_float(to)) return float_conversion(from, to, a);
  if (to == Type::Bool) return a != number(from, 0);
  if (from == Type::Bool) return z3::ite(a, number(to, 1), number(to, 0));
  if (from == Type::U64 && to == Type::Index && !spans_.fits(e)) {
    const z3::expr greatest = number(to, INT64_MAX);
    return z3::ite(less(from, greatest, a), greatest, a);
  }
  if (a.is_int()) return wrapped(e, a);
  if (width_of(to) <= width_of(from)) return a.extract(width_of(to) - 1, 0);
  const unsigned added = width_of(to) - width_of(from);
  return is_signed(from) ? z3::sext(a, added) : z3::zext(a, added);
}

std::optional<int64_t> Encoder::value_in(const z3::model& model, Expr variable) {
  const Type type = variable.type();
  const z3::expr value = model.eval(encode(variable).value, true);
  if (type == Type::Bool) return value.is_true() ? 1 : 0;
  if (is_float(type)) return std::bit_cast<int64_t>(float_value(model, value));
  if (value.is_bv() || type == Type::U64) {
    uint64_t bits = 0;
    if (!value.is_numeral_u64(bits)) return std::nullopt;
    const unsigned unused = 64 - width_of(type);
    return is_signed(type) ? static_cast<int64_t>(bits << unused) >> unused
                           : static_cast<int64_t>(bits);
  }
  int64_t number = 0;
  return value.is_numeral_i64(number) ? std::optional(number) : std::nullopt;
}

}  // namespace tilesmith::smt
