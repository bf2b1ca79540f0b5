// The floating-point part of the encoding.
#include <fmt/core.h>

#include "ir/operators.h"
#include "oracle/semantics/scalar.h"
#include "oracle/smt/encoding.h"

namespace tilesmith::smt {
namespace {

z3::expr term(z3::context& context, Z3_ast made) {
  return z3::to_expr(context, made);
}

z3::expr to_nearest(z3::context& context) {
  return term(context, Z3_mk_fpa_rne(context));
}

z3::expr rounded_to(const z3::sort& sort, const z3::expr& a) {
  z3::context& c = a.ctx();
  return term(c, Z3_mk_fpa_to_fp_float(c, to_nearest(c), a, sort));
}

z3::expr is_nan(const z3::expr& a) {
  return term(a.ctx(), Z3_mk_fpa_is_nan(a.ctx(), a));
}

z3::expr extremum(Expr e, const z3::expr& a, const z3::expr& b) {
  // Which of two zeros it returns is left open.
  const z3::expr tie = a.ctx().bool_const(fmt::format("tie!{}", e.hash()).c_str());
  const z3::expr first_wins = e.op() == Op::Min ? a < b : b < a;
  const z3::expr second_wins = e.op() == Op::Min ? b < a : a < b;
  return z3::ite(is_nan(a) || first_wins, a, z3::ite(is_nan(b) || second_wins || tie, b, a));
}

z3::expr to_integer(Type from, Type to, const z3::expr& a) {
  z3::context& c = a.ctx();
  if (to == Type::Bool) return !term(c, Z3_mk_fpa_is_zero(c, a));
  const unsigned width = 8 * size_of(to);
  const z3::expr wide = from == Type::F64 ? a : rounded_to(float_sort(c, Type::F64), a);
  const double limit = std::ldexp(1, static_cast<int>(is_signed(to) ? width - 1 : width));
  const z3::expr toward_zero = term(c, Z3_mk_fpa_rtz(c));
  const z3::expr whole =
      term(c, (is_signed(to) ? Z3_mk_fpa_to_sbv : Z3_mk_fpa_to_ubv)(c, toward_zero, wide, width));
  const z3::expr too_high = wide >= float_constant(c, Type::F64, limit);
  const z3::expr too_low = wide <= float_constant(c, Type::F64, is_signed(to) ? -limit : 0);
  return z3::ite(is_nan(a), c.bv_val(0, width),
                 z3::ite(too_high, c.bv_val(oracle::greatest(to), width),
                         z3::ite(too_low, c.bv_val(oracle::least(to), width), whole)));
}

}  // namespace

z3::sort float_sort(z3::context& context, Type type) {
  const int significand = oracle::format_of(type).precision;
  return context.fpa_sort((8 * size_of(type)) - significand, significand);
}

z3::expr float_constant(z3::context& context, Type type, double value) {
  const z3::expr bits = context.bv_val(std::bit_cast<uint64_t>(value), 64);
  const z3::expr exact =
      term(context, Z3_mk_fpa_to_fp_bv(context, bits, float_sort(context, Type::F64)));
  return rounded_to(float_sort(context, type), exact).simplify();
}

double float_value(const z3::model& model, const z3::expr& value) {
  z3::context& c = value.ctx();
  if (model.eval(is_nan(value), true).is_true()) return std::numeric_limits<double>::quiet_NaN();
  const z3::expr bits =
      term(c, Z3_mk_fpa_to_ieee_bv(c, rounded_to(float_sort(c, Type::F64), value)));
  return std::bit_cast<double>(model.eval(bits, true).get_numeral_uint64());
}

z3::expr float_operation(Expr e, const z3::expr& a, const z3::expr& b) {
  z3::context& c = a.ctx();
  switch (e.op()) {
    case Op::Neg: return -a;
    case Op::Abs: return term(c, Z3_mk_fpa_abs(c, a));
    case Op::Add: return term(c, Z3_mk_fpa_add(c, to_nearest(c), a, b));
    case Op::Sub: return term(c, Z3_mk_fpa_sub(c, to_nearest(c), a, b));
    case Op::Mul: return term(c, Z3_mk_fpa_mul(c, to_nearest(c), a, b));
    case Op::Div: return term(c, Z3_mk_fpa_div(c, to_nearest(c), a, b));
    case Op::Sqrt: return term(c, Z3_mk_fpa_sqrt(c, to_nearest(c), a));
    case Op::Floor: return term(c, Z3_mk_fpa_round_to_integral(c, term(c, Z3_mk_fpa_rtn(c)), a));
    case Op::Ceil: return term(c, Z3_mk_fpa_round_to_integral(c, term(c, Z3_mk_fpa_rtp(c)), a));
    case Op::Min:
    case Op::Max: return extremum(e, a, b);
    case Op::Lt: return a < b;
    case Op::Le: return a <= b;
    case Op::Gt: return b < a;
    case Op::Ge: return b <= a;
    case Op::Eq: return term(c, Z3_mk_fpa_eq(c, a, b));
    case Op::Ne: return !term(c, Z3_mk_fpa_eq(c, a, b));
    default: break;
  }
  // Of a math function, a proof may use only that it is a function.
  const std::string name(operator_of(e.op()).spelling);
  const z3::sort sort = a.get_sort();
  return c.function(name.c_str(), sort, sort, sort)(a, b);
}

z3::expr float_fma(Type type, const z3::expr& a, const z3::expr& b, const z3::expr& c) {
  z3::context& context = a.ctx();
  const z3::sort computed = float_sort(context, is_half(type) ? Type::F32 : type);
  return rounded_to(a.get_sort(), z3::fma(rounded_to(computed, a), rounded_to(computed, b),
                                          rounded_to(computed, c), to_nearest(context)));
}

z3::expr float_conversion(Type from, Type to, const z3::expr& a) {
  z3::context& c = a.ctx();
  if (!is_float(to)) return to_integer(from, to, a);
  if (is_float(from)) return rounded_to(float_sort(c, to), a);
  if (from == Type::Bool) return z3::ite(a, float_constant(c, to, 1), float_constant(c, to, 0));
  const auto convert = is_signed(from) ? Z3_mk_fpa_to_fp_signed : Z3_mk_fpa_to_fp_unsigned;
  return term(c, convert(c, to_nearest(c), a, float_sort(c, to)));
}

}  // namespace tilesmith::smt
