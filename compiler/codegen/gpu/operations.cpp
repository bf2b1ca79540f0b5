#include "codegen/gpu/operations.h"

#include <fmt/format.h>

#include <cmath>

#include "ir/operators.h"
#include "support/error.h"

namespace tilesmith::gpu {
namespace {

/// Whether the text is a literal above 0, by which a division needs no care.
bool is_positive_literal(const std::string& text) {
  return text.front() >= '1' && text.front() <= '9';
}

}  // namespace

std::string Operations::value_type(Type type) {
  if (type == Type::F64 && defined_.insert("f64").second) definitions_ += dialect_.enable_f64;
  return std::string(to_string(is_half(type) ? Type::F32 : type == Type::Index ? Type::I64 : type));
}

std::string Operations::memory_type(Type type) {
  return value_type(is_half(type) ? Type::U16 : type == Type::Bool ? Type::U8 : type);
}

std::string Operations::define(const std::string& name, Type result, Type parameter, int parameters,
                               const std::string& body) {
  const std::string gives = value_type(result);
  const std::string takes = value_type(parameter);
  if (defined_.insert(name).second) {
    definitions_ += fmt::format("{} {} {}({} x{}) {{ {} }}\n", dialect_.function, gives, name,
                                takes, parameters == 2 ? ", " + takes + " y" : "", body);
  }
  return name;
}

std::string Operations::from_memory(Type type, const std::string& stored) {
  if (type == Type::Bool) return fmt::format("({} != 0)", stored);
  if (type == Type::BF16)
    define("from_bf16", Type::F32, Type::U16, 1, "return as_float((u32)x << 16);");
  return is_half(type) ? fmt::format("from_{}({})", to_string(type), stored) : stored;
}

std::string Operations::to_memory(Type type, const std::string& value) {
  if (type == Type::BF16) {
    // Adding just under half a unit, or half for an odd value, rounds ties to even.
    define("to_bf16", Type::U16, Type::F32, 1,
           "const u32 bits = as_uint(x); return (u16)(x != x ? 0x7fc0U : (bits + 0x7fffU + (bits "
           ">> 16 & 1U)) >> 16);");
  }
  return is_half(type) ? fmt::format("to_{}({})", to_string(type), value) : value;
}

std::string Operations::rounded(Type type, const std::string& value) {
  return is_half(type) ? from_memory(type, to_memory(type, value)) : value;
}

std::string Operations::float_literal(Type type, double value) {
  if (!std::isfinite(value)) {
    const char* bits = std::isnan(value) ? "0x7fc00000U"
                       : value > 0       ? "0x7f800000U"
                                         : "0xff800000U";
    return fmt::format("(({})as_float({}))", value_type(type), bits);
  }
  std::string digits =
      type == Type::F64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  if (value_type(type) == "f32") digits += 'f';
  return std::signbit(value) ? "(" + digits + ")" : digits;
}

std::string Operations::integer_literal(Type type, int64_t value) const {
  if (type == Type::Bool) return value != 0 ? "true" : "false";
  const std::string_view suffix = size_of(type) == 8 ? dialect_.long_suffix : "";
  if (is_unsigned(type) && size_of(type) >= 4)
    return fmt::format("{}U{}", static_cast<uint64_t>(value), suffix);
  // C has no literal for the least value, only the negation of one that is too large.
  if (size_of(type) >= 4 && value == lowest(type))
    return fmt::format("({}{} - 1)", value + 1, suffix);
  return value < 0 ? fmt::format("({}{})", value, suffix) : fmt::format("{}{}", value, suffix);
}

std::string Operations::literal(Expr constant) {
  return is_float(constant.type()) ? float_literal(constant.type(), constant.float_value())
                                   : integer_literal(constant.type(), constant.int_value());
}

std::string Operations::saturate(Type from, Type to, const std::string& x) {
  const double beyond = std::ldexp(1, (8 * size_of(to)) - (is_signed(to) ? 1 : 0));
  const std::string body =
      fmt::format("return x != x ? 0 : x <= {} ? {} : x >= {} ? {} : ({})x;",
                  float_literal(from, is_signed(to) ? -beyond : 0), integer_literal(to, lowest(to)),
                  float_literal(from, beyond), integer_literal(to, highest(to)), value_type(to));
  return fmt::format("{}({})",
                     define(value_type(to) + "_of_" + value_type(from), to, from, 1, body), x);
}

/// To f32. Rounding twice to nearest can miss the nearest value, but rounding to odd first cannot.
std::string Operations::round_to_odd(Type from, const std::string& x) {
  const std::string body =
      from == Type::F64
          ? "const f32 nearest = (f32)x; const f64 back = nearest; "
            "return back == x || x != x ? nearest : as_float((as_uint(nearest) - (fabs(back) > "
            "fabs(x) ? 1U : 0U)) | 1U);"
          : fmt::format(
                "u64 size = (u64)x; f32 unit = 1.0f; {}"
                "for (; size >> 24 != 0; unit *= 2.0f) size = size >> 1 | (size & 1); return "
                "(f32)(u32)size * unit;",
                is_signed(from) ? "if (x < 0) { size = 0 - size; unit = -1.0f; } " : "");
  return fmt::format("{}({})", define("odd_f32_of_" + value_type(from), Type::F32, from, 1, body),
                     x);
}

std::string Operations::convert(Type from, Type to, const std::string& x) {
  if (from == to) return x;
  if (to == Type::Bool) return fmt::format("({} != 0)", x);
  if (is_float(from) && !is_float(to)) return saturate(from, to, x);
  if (from == Type::U64 && to == Type::Index) {
    const std::string largest = integer_literal(Type::U64, INT64_MAX);
    return fmt::format("((i64){})", on_integers(Op::Min, from, x, largest, false));
  }
  // An integer that an f32 cannot hold exactly is infinite as an f16 either way.
  const bool rounds_twice =
      from == Type::F64 ? is_half(to) : to == Type::BF16 && is_integer(from) && size_of(from) >= 4;
  return rounded(to,
                 rounds_twice ? round_to_odd(from, x) : fmt::format("(({}){})", value_type(to), x));
}

std::string Operations::on_floats(Op op, Type type, const std::string& x, const std::string& y) {
  const std::string_view spelling = operator_of(op).spelling;
  const std::string_view suffix = type == Type::F64 ? "" : dialect_.float_suffix;
  switch (op) {
    case Op::Neg: return fmt::format("(-{})", x);
    case Op::Abs: return fmt::format("fabs{}({})", suffix, x);
    case Op::Floor:
    case Op::Ceil:
    case Op::Rint: return fmt::format("{}{}({})", spelling, suffix, x);
    case Op::Pow:
    case Op::Fmod: return rounded(type, fmt::format("{}{}({}, {})", spelling, suffix, x, y));
    case Op::Add:
    case Op::Sub:
    case Op::Mul: {
      const std::string_view function =
          dialect_.unfused[type == Type::F64 ? 1 : 0]
                          [static_cast<size_t>(op) - static_cast<size_t>(Op::Add)];
      if (!function.empty()) return rounded(type, fmt::format("{}({}, {})", function, x, y));
      [[fallthrough]];
    }
    case Op::Div: return rounded(type, fmt::format("({} {} {})", x, spelling, y));
    case Op::Min:
    case Op::Max: {
      const std::string body =
          fmt::format("return x != x || x {} y ? x : y;", op == Op::Min ? '<' : '>');
      return fmt::format(
          "{}({}, {})",
          define(fmt::format("{}_{}", spelling, value_type(type)), type, type, 2, body), x, y);
    }
    default: return rounded(type, fmt::format("{}{}({})", spelling, suffix, x));
  }
}

/// Only unsigned types of at least 32 bits wrap in C: narrower ones are promoted to signed.
std::string Operations::wrapping(Type type, const std::string& x, std::string_view sign,
                                 const std::string& y) {
  const std::string wide = size_of(type) == 8 ? "u64" : "u32";
  if (value_type(type) == wide) return fmt::format("({} {} {})", x, sign, y);
  return fmt::format("(({0})(({1}){2} {3} ({1}){4}))", value_type(type), wide, x, sign, y);
}

std::string Operations::divide(Op op, Type type, const std::string& x, const std::string& y) {
  invariant(is_unsigned(type) || op == Op::TruncDiv || op == Op::TruncMod,
            "a signed floor or Euclidean division was not lowered");
  const bool is_quotient = op == Op::TruncDiv || op == Op::FloorDiv || op == Op::EucDiv;
  if (is_positive_literal(y)) return fmt::format("({} {} {})", x, is_quotient ? '/' : '%', y);
  const std::string by_minus_one =
      is_signed(type)
          ? fmt::format("y == -1 ? {} : ", is_quotient ? wrapping(type, "0", "-", "x") : "0")
          : "";
  const std::string body = is_quotient ? fmt::format("return y == 0 ? 0 : {}x / y;", by_minus_one)
                                       : fmt::format("return y == 0 ? x : {}x % y;", by_minus_one);
  return fmt::format(
      "{}({}, {})", define((is_quotient ? "div_" : "mod_") + value_type(type), type, type, 2, body),
      x, y);
}

std::string Operations::on_integers(Op op, Type type, const std::string& x, const std::string& y,
                                    bool guarded) {
  const std::string_view spelling = operator_of(op).spelling;
  const std::string name = fmt::format("{}_{}", spelling, value_type(type));
  switch (op) {
    case Op::Not: return fmt::format("(!{})", x);
    case Op::And: return fmt::format("({} && {})", x, y);
    case Op::Or: return fmt::format("({} || {})", x, y);
    case Op::Neg: return wrapping(type, "0", "-", x);
    case Op::BitAnd: return wrapping(type, x, "&", y);
    case Op::BitOr: return wrapping(type, x, "|", y);
    case Op::BitXor: return wrapping(type, x, "^", y);
    case Op::BitNot: return fmt::format("(({})~{})", value_type(type), x);
    case Op::Shl:
    case Op::Shr: {
      // C says nothing of a count that is negative, or not below the width.
      const int width = 8 * size_of(type);
      const std::string body =
          fmt::format("return (u64)y < {} ? {} : {};", width,
                      op == Op::Shl ? wrapping(type, "x", "<<", "y") : "x >> y",
                      op == Op::Shr && is_signed(type) ? fmt::format("x >> {}", width - 1) : "0");
      return fmt::format("{}({}, {})", define(name, type, type, 2, body), x, y);
    }
    case Op::Abs:
      if (!is_signed(type)) return x;
      return fmt::format(
          "{}({})",
          define(name, type, type, 1, "return x < 0 ? " + wrapping(type, "0", "-", "x") + " : x;"),
          x);
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
      return type == Type::Index && guarded ? fmt::format("({} {} {})", x, spelling, y)
                                            : wrapping(type, x, spelling, y);
    case Op::Min:
    case Op::Max:
      return fmt::format("{}({}, {})",
                         define(name, type, type, 2,
                                op == Op::Min ? "return x < y ? x : y;" : "return x > y ? x : y;"),
                         x, y);
    default: return divide(op, type, x, y);
  }
}

std::string Operations::apply(Op op, Type type, std::span<const std::string> operands,
                              bool guarded) {
  const std::string& x = operands.front();
  const std::string& y = operands.back();
  if (is_comparison(op)) return fmt::format("({} {} {})", x, operator_of(op).spelling, y);
  if (op == Op::Fma || op == Op::MulAdd) {
    return rounded(type, fmt::format("fma{}({})", type == Type::F64 ? "" : dialect_.float_suffix,
                                     fmt::join(operands, ", ")));
  }
  return is_float(type) ? on_floats(op, type, x, y) : on_integers(op, type, x, y, guarded);
}

}  // namespace tilesmith::gpu
