#include "ir/text/elaborate.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ir/operators.h"
#include "support/error.h"
#include "support/text/spelling.h"

namespace tilesmith {
namespace {

template <class T>
std::optional<T> read_number(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Null if the literal is not a value of the type. Floats round, but not to infinity.
Expr try_literal(Arena& arena, const Syntax& syntax, Type type) {
  if (syntax.kind == Syntax::Kind::Bool) {
    return type == Type::Bool ? arena.boolean(syntax.text == "true") : Expr();
  }
  if (is_float(type)) {
    // Read as a float first: going through a double would round twice.
    const auto single = type == Type::F32 ? read_number<float>(syntax.text) : std::nullopt;
    const auto value = single ? std::optional<double>(*single) : read_number<double>(syntax.text);
    if (!value || (std::isfinite(*value) && std::isinf(round_to(type, *value)))) return {};
    return arena.floating(type, *value);
  }
  if (type == Type::U64) {
    const auto value = read_number<uint64_t>(syntax.text);
    return value ? arena.integer(type, static_cast<int64_t>(*value)) : Expr();
  }
  const auto value = read_number<int64_t>(syntax.text);
  return value && wrap(type, *value) == *value ? arena.integer(type, *value) : Expr();
}

bool is_number(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::Integer || syntax.kind == Syntax::Kind::Float;
}

const Operator* operator_in(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::Operator) return &operator_of(syntax.op);
  if (syntax.kind != Syntax::Kind::Call) return nullptr;
  const auto found = std::ranges::find(operators(), syntax.text, &Operator::spelling);
  return found == operators().end() ? nullptr : &*found;
}

/// The operands that share one type: all but the condition of a `select`.
std::span<const Syntax> peers(const Syntax& syntax, const Operator& info) {
  return std::span(syntax.operands)
      .subspan(info.op == Op::Select && !syntax.operands.empty() ? 1 : 0);
}

/// For an expression that has no type of its own, because its values are all literals: the type
/// that it takes where its place does not give one.
std::optional<Type> fallback_type(const Syntax& syntax) {
  if (is_number(syntax)) return syntax.kind == Syntax::Kind::Float ? Type::F64 : Type::Index;
  const Operator* info = operator_in(syntax);
  if (info == nullptr || is_comparison(info->op) || info->domain == Domain::Bool)
    return std::nullopt;
  Type type = info->domain == Domain::Float ? Type::F64 : Type::Index;
  // Last first: long sums lean left, and this ends early on them.
  const auto operands = peers(syntax, *info);
  for (size_t i = operands.size(); i-- > 0;) {
    const auto operand_type = fallback_type(operands[i]);
    if (!operand_type) return std::nullopt;
    if (*operand_type == Type::F64) type = Type::F64;
  }
  return type;
}

std::string_view describe(Domain domain) {
  constexpr std::array names = {"values", "numbers", "integers",
                                "floats", "bools",   "data integers"};
  return names[static_cast<size_t>(domain)];
}

class Elaborator {
 public:
  Elaborator(Arena& arena, const Environment& environment)
      : arena_(arena), environment_(environment) {}

  Expr expression(const Syntax& syntax, std::optional<Type> hint) {
    const Expr e = build(syntax, hint);
    if (e.depth() > max_expression_depth) throw too_deep(syntax.position);
    if (environment_.positions != nullptr) environment_.positions->try_emplace(e, syntax.position);
    return e;
  }

 private:
  Expr build(const Syntax& syntax, std::optional<Type> hint) {
    if (is_number(syntax)) return literal(arena_, syntax, hint.value_or(*fallback_type(syntax)));
    if (syntax.kind == Syntax::Kind::Bool) return literal(arena_, syntax, Type::Bool);
    if (syntax.kind == Syntax::Kind::Name) return environment_.variable(syntax);
    if (syntax.kind == Syntax::Kind::Subscript) return load(syntax);
    if (const Operator* info = operator_in(syntax)) return operation(syntax, *info, hint);
    return conversion(syntax);
  }

  Expr typed(const Syntax& syntax, Type type, std::string_view place) {
    const Expr e = expression(syntax, type);
    if (e.type() == type) return e;
    throw InputError(
        fmt::format("{} must be of type {}, not {}", place, to_string(type), to_string(e.type())),
        syntax.position, fmt::format("convert it with {}(...)", to_string(type)));
  }

  Expr load(const Syntax& syntax) {
    if (!environment_.tensor) throw InputError("no tensor can be read here", syntax.position);
    const Tensor& tensor = environment_.tensor(syntax);
    if (syntax.operands.size() != tensor.shape.size()) {
      throw InputError(fmt::format("{} has rank {}, but is read with {} indices", syntax.text,
                                   tensor.shape.size(), syntax.operands.size()),
                       syntax.position);
    }
    std::vector<Expr> indices;
    indices.reserve(syntax.operands.size());
    for (const Syntax& index : syntax.operands)
      indices.push_back(typed(index, Type::Index, "a subscript"));
    return environment_.element ? environment_.element(tensor, indices)
                                : tensor.at(arena_, indices);
  }

  Expr conversion(const Syntax& syntax) {
    const auto type = type_named(syntax.text);
    if (!type)
      throw InputError(fmt::format("unknown function `{}`", syntax.text), syntax.position,
                       did_you_mean(syntax.text, operators(), &Operator::spelling));
    check_arity(syntax, syntax.text, 1);
    const Syntax& operand = syntax.operands[0];
    if (is_number(operand)) {
      if (const Expr constant = try_literal(arena_, operand, *type)) return constant;
    }
    return cast(*type, expression(operand, std::nullopt));
  }

  Expr operation(const Syntax& syntax, const Operator& info, std::optional<Type> hint) {
    check_arity(syntax, info.spelling, info.arity);
    std::vector<Expr> operands(info.arity);
    if (info.op == Op::Select) operands[0] = typed(syntax.operands[0], Type::Bool, "a condition");

    // The last operand that has a type of its own gives that type to the others.
    const size_t first = info.op == Op::Select ? 1 : 0;
    const size_t last = operands.size() - 1;
    const auto last_fallback = fallback_type(syntax.operands[last]);
    size_t leader = last_fallback && last > first ? last - 1 : last;
    if (leader > first && leader < last && fallback_type(syntax.operands[leader])) leader = first;
    if (is_comparison(info.op)) hint.reset();
    if (!hint && last_fallback && (last_fallback == Type::F64 || info.domain == Domain::Float)) {
      if (fallback_type(syntax.operands[leader])) hint = Type::F64;
    }
    operands[leader] = expression(syntax.operands[leader], hint);
    for (size_t other = first; other <= last; ++other) {
      if (other != leader)
        operands[other] = expression(syntax.operands[other], operands[leader].type());
    }

    for (size_t other = last + 1; other-- > first;)
      check_types(syntax, info, operands[first].type(), operands[other].type());
    return make(info.op, operands);
  }

  static void check_arity(const Syntax& syntax, std::string_view name, int arity) {
    if (std::ssize(syntax.operands) == arity) return;
    throw InputError(fmt::format("`{}` takes {} argument{}, not {}", name, arity,
                                 arity == 1 ? "" : "s", syntax.operands.size()),
                     syntax.position);
  }

  static void check_types(const Syntax& syntax, const Operator& info, Type left, Type right) {
    if (left != right) {
      throw InputError(
          fmt::format("the types differ: `{}` is given {} and {}", info.spelling, to_string(left),
                      to_string(right)),
          syntax.position,
          fmt::format("nothing is converted implicitly: write {}(...)", to_string(left)));
    }
    if (!admits(info.domain, left)) {
      throw InputError(fmt::format("`{}` is for {}, not {}", info.spelling, describe(info.domain),
                                   to_string(left)),
                       syntax.position, info.op == Op::Div ? "`//` divides integers" : "");
    }
  }

  Arena& arena_;
  const Environment& environment_;
};

}  // namespace

Expr elaborate(Arena& arena, const Syntax& syntax, const Environment& environment,
               std::optional<Type> hint) {
  return Elaborator(arena, environment).expression(syntax, hint);
}

Expr literal(Arena& arena, const Syntax& syntax, Type type) {
  if (!is_number(syntax) && syntax.kind != Syntax::Kind::Bool) {
    throw InputError("expected a literal", syntax.position);
  }
  if (const Expr constant = try_literal(arena, syntax, type)) return constant;
  throw InputError(fmt::format("{} is not a value of type {}", syntax.text, to_string(type)),
                   syntax.position);
}

}  // namespace tilesmith
