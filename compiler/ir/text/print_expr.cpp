#include "ir/text/print_expr.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ir/operators.h"
#include "ir/text/print.h"

namespace tilesmith {
namespace {

/// The operands that share one type: all but the condition of a `select`.
std::span<const Expr> peers(Expr e) {
  return e.operands().subspan(e.op() == Op::Select ? 1 : 0);
}

/// Whether the parser can tell the type of `e` from its text alone.
bool has_own_type(Expr e) {
  if (e.type() == Type::Bool) return true;
  if (e.op() <= Op::Cast) return !e.is_const();
  // Last first: long sums lean left, and this ends early on them.
  return std::any_of(peers(e).rbegin(), peers(e).rend(), has_own_type);
}

class ExprPrinter {
 public:
  std::string text;

  /// `typed` says that the place of `e` gives its literals their type.
  void print(Expr e, Precedence weakest, bool typed) {
    if (e.is_const())
      return constant(e, typed || e.type() == Type::Bool || e.type() == Type::Index);
    if (e.op() == Op::Var || e.op() == Op::Size) {
      text += e.name();
    } else if (e.op() == Op::Load) {
      text += e.name() + "[";
      list(e.operands());
      text += "]";
    } else if (e.op() == Op::Cast) {
      text.append(to_string(e.type())) += "(";
      // `f32(3)` would read back as a constant.
      if (e[0].is_const()) {
        constant(e[0], e[0].type() == Type::Bool);
      } else {
        print(e[0], Precedence::Or, false);
      }
      text += ")";
    } else {
      operation(e, weakest, typed && !is_comparison(e.op()));
    }
  }

  void list(std::span<const Expr> indices) {
    for (size_t i = 0; i < indices.size(); ++i) {
      if (i > 0) text += ", ";
      print(indices[i], Precedence::Or, true);
    }
  }

 private:
  void constant(Expr e, bool bare) {
    const std::string digits = is_float(e.type()) ? print_float(e.type(), e.float_value())
                                                  : print_integer(e.type(), e.int_value());
    text += bare ? digits : fmt::format("{}({})", to_string(e.type()), digits);
  }

  void operation(Expr e, Precedence weakest, bool typed) {
    const Operator& info = operator_of(e.op());
    // The first of the peers spells out its type if nothing else would give it.
    const bool first_typed = typed || has_own_type(peers(e).back());
    if (info.precedence == Precedence::Call) return call(e, info, first_typed);

    const bool bracketed = info.precedence < weakest;
    const auto tighter = static_cast<Precedence>(static_cast<int>(info.precedence) + 1);
    if (bracketed) text += "(";
    if (info.arity == 2) {
      print(e[0], is_comparison(e.op()) ? tighter : info.precedence, first_typed);
      text.append(" ").append(info.spelling) += " ";
      print(e[1], tighter, true);
    } else if (e.op() == Op::Not) {
      text += "not ";
      print(e[0], info.precedence, true);
    } else {
      // `-3` would read back as a constant.
      text += e[0].is_const() ? "-(" : "-";
      print(e[0], tighter, first_typed);
      if (e[0].is_const()) text += ")";
    }
    if (bracketed) text += ")";
  }

  void call(Expr e, const Operator& info, bool first_typed) {
    text.append(info.spelling) += "(";
    const size_t first_peer = e.operands().size() - peers(e).size();
    for (size_t i = 0; i < e.operands().size(); ++i) {
      if (i > 0) text += ", ";
      print(e[i], Precedence::Or, i != first_peer || first_typed);
    }
    text += ")";
  }
};

std::string printed(Expr e, bool typed) {
  ExprPrinter printer;
  printer.print(e, Precedence::Or, typed);
  return std::move(printer.text);
}

}  // namespace

std::string to_string(Expr e) {
  return printed(e, false);
}
std::string print_in_typed_place(Expr e) {
  return printed(e, true);
}

std::string print_indices(std::span<const Expr> indices) {
  ExprPrinter printer;
  printer.list(indices);
  return std::move(printer.text);
}

std::string print_integer(Type type, int64_t value) {
  if (type == Type::Bool) return value != 0 ? "true" : "false";
  return type == Type::U64 ? std::to_string(static_cast<uint64_t>(value)) : std::to_string(value);
}

std::string print_float(Type type, double value) {
  if (std::isnan(value)) return "nan";
  std::string text =
      type == Type::F64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
  if (text.find_first_of(".ei") == std::string::npos) text += ".0";
  return text;
}

}  // namespace tilesmith
