#include <algorithm>

#include "fuzz/arith/generate.h"
#include "fuzz/generate/indices.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

constexpr std::array comparisons = {Op::Lt, Op::Le, Op::Gt, Op::Ge, Op::Eq, Op::Ne};
constexpr std::array integer_types = {Type::I32, Type::U32, Type::I8,  Type::U8,
                                      Type::I16, Type::U16, Type::I64, Type::U64};

/// Near a place where some machine type ends.
int64_t draw_edge(Choices& choices) {
  const int64_t power = int64_t{1} << choices.pick({31U, 32U, 30U, 61U, 62U});
  const int64_t size =
      choices.chance(1, 6) ? INT64_MAX - choices.between(0, 2) : power + choices.between(-2, 2);
  return choices.chance(1, 3) ? -size - choices.between(0, 1) : size;
}

Interval draw_range(Choices& choices) {
  const int64_t extent = choices.pick({4, 1, 2, 3, 6, 8, 10, 16, 17, 64, 100, 129, 257, 4096});
  switch (choices.weighted({{12, 6, 2, 2, 1}})) {
    case 0: return {0, extent - 1};
    case 1: return {-choices.between(0, extent), choices.between(0, extent)};
    case 2: return {extent, extent + choices.between(0, 8)};
    case 3: return {-extent - choices.between(0, 8), -extent};
    default: break;
  }
  const int64_t edge = draw_edge(choices);
  const int64_t other = choices.pick({int64_t{0}, edge > 0 ? edge - 3 : edge + 3, -(edge / 2)});
  return {std::min(edge, other), std::max(edge, other)};
}

/// Rules are about constants that divide one another, so these have few prime factors.
int64_t draw_factor(Choices& choices) {
  return choices.pick({2, 4, 3, 8, 1, 2, 4, 6, 12, 16, 5, 7, 9, 24, 32});
}

int64_t draw_constant(Choices& choices) {
  if (choices.chance(1, 60)) return draw_edge(choices);
  const int64_t size = choices.chance(1, 2) ? draw_factor(choices) : choices.between(0, 9);
  return choices.chance(1, 4) ? -size : size;
}

class Drawer {
 public:
  Drawer(Choices& choices, Arena& arena, std::span<const Variable> variables)
      : choices_(choices), arena_(arena), variables_(variables), is_linear_(!choices.chance(1, 8)) {
    if (!choices.chance(1, 3)) mode_ = choices.pick(division_modes);
    if (choices.chance(1, 8)) edge_odds_ = 4;
  }

  /// Of about `size` nodes. Parts are used again, because much of simplifying is cancelling.
  Expr index(int size) {
    if (size <= 1) return leaf();
    if (!drawn_.empty() && choices_.chance(1, 6)) return choices_.pick(drawn_);
    return drawn_.emplace_back(operation(size - 1));
  }

  Expr condition(int size) {
    if (size > 6 && choices_.chance(1, 3)) {
      const Expr left = condition(size / 2);
      if (choices_.chance(1, 5)) return negation(left);
      return make(choices_.pick({Op::And, Op::Or, Op::And, Op::Or, Op::Eq, Op::Ne}),
                  {left, condition(size / 2)});
    }
    if (choices_.chance(1, 16)) return cast(Type::Bool, index(size - 1));
    const bool against_constant = !choices_.chance(1, 3);
    const Expr left = index(against_constant ? size - 2 : size / 2);
    return make(choices_.pick(comparisons),
                {left, against_constant ? constant() : index(size / 2)});
  }

 private:
  Expr constant() {
    return arena_.index(choices_.chance(1, edge_odds_) ? draw_edge(choices_)
                                                       : draw_constant(choices_));
  }

  Expr leaf() {
    return variables_.empty() || choices_.chance(1, 6) ? constant() : choices_.pick(variables_).var;
  }

  Expr operation(int size) {
    const auto left_size = static_cast<int>(choices_.between(1, size));
    const auto pair = [&](Op op) {
      const Expr left = index(left_size);
      return make(op, {left, index(size - left_size)});
    };
    switch (choices_.weighted({{10, 5, 6, 12, 3, 4, 1, 2, 1, is_linear_ ? 0U : 2U}})) {
      case 0: return pair(Op::Add);
      case 1: return pair(Op::Sub);
      case 2: return scaled(index(size - 1));
      case 3:
        return divided(choices_.chance(1, 6) ? index(size - 2) * draw_factor(choices_)
                                             : index(size - 1));
      case 4: return digits(size);
      case 5: return pair(choices_.pick({Op::Min, Op::Max}));
      case 6: return make(choices_.pick({Op::Neg, Op::Abs}), {index(size)});
      case 7: return selection(size);
      case 8: return through_data(size);
      default: return pair(Op::Mul);
    }
  }

  Expr scaled(Expr e) { return choices_.chance(1, 4) ? constant() * e : e * constant(); }

  DivisionMode mode() { return mode_ ? *mode_ : choices_.pick(division_modes); }
  Op division() { return (choices_.chance(1, 2) ? remainder_op : quotient_op)(mode()); }

  Expr divisor() {
    if (!is_linear_ && choices_.chance(1, 3)) return index(3);
    if (choices_.chance(1, edge_odds_)) return arena_.index(draw_edge(choices_));
    const int64_t size = draw_factor(choices_);
    return arena_.index(choices_.chance(1, 8) ? -size : size);
  }

  Expr divided(Expr e) {
    const Op op = division();
    return make(op, {e, divisor()});
  }

  /// Digits of one number under their weights, now and then slightly wrong.
  Expr digits(int size) {
    const Expr whole = index(size / 3);
    const DivisionMode in = mode();
    const Expr base = divisor();
    Expr high = make(quotient_op(in), {whole, base});
    if (choices_.chance(1, 2)) high = make(remainder_op(in), {high, divisor()});
    if (choices_.chance(1, 6)) high = high + leaf();
    const Expr weighted = high * (choices_.chance(1, 8) ? divisor() : base);
    const Expr low = make(remainder_op(choices_.chance(1, 8) ? mode() : in), {whole, base});
    return choices_.pick(
        {weighted + low, whole - weighted, whole - low, divided(whole) - weighted});
  }

  Expr selection(int size) {
    const Expr test = condition(size / 2);
    const Expr then = index(size / 3);
    return select(test, then, index(size / 3));
  }

  Expr through_data(int size) {
    if (choices_.chance(1, 6)) return cast(Type::Index, condition(size));
    const Type type = choices_.pick(integer_types);
    // Often just inside the type, or just outside.
    const int64_t end = choices_.pick({lowest(type), highest(type)});
    const Expr value = index(size / 2);
    const Expr left = cast(type, choices_.chance(1, 3) ? max(min(value, 1), -1) + end : value);
    if (choices_.chance(1, 4)) return cast(Type::Index, left);
    const Op op = choices_.pick({Op::Add, Op::Sub, Op::Mul, Op::Min, Op::Max, division()});
    const bool is_constant = is_linear_ && (op == Op::Mul || is_integer_division(op));
    const Expr right =
        is_constant ? arena_.integer(type, draw_constant(choices_)) : cast(type, index(size / 2));
    return cast(Type::Index, make(op, {left, right}));
  }

  Choices& choices_;
  Arena& arena_;
  std::span<const Variable> variables_;
  bool is_linear_;
  std::optional<DivisionMode> mode_;  ///< Absent for mixed modes.
  unsigned edge_odds_ = 60;  ///< One constant in so many is near the end of a machine type.
  std::vector<Expr> drawn_;
};

Expr add_variable(Choices& choices, Question& question, std::string_view name) {
  return question.fixed.emplace_back(question.arena->var(name), draw_range(choices)).var;
}

Expr draw_for_wildcard(Choices& choices, Question& question, Expr wildcard) {
  if (is_constant_wildcard(wildcard))
    return question.arena->number(wildcard.type(), draw_constant(choices));
  const Expr var = add_variable(choices, question, wildcard.name());
  if (wildcard.type() == Type::Bool) {
    const Expr test =
        make(choices.pick(comparisons), {var, question.arena->index(draw_constant(choices))});
    return choices.chance(1, 2) ? test : cast(Type::Bool, var);
  }
  if (wildcard.type() != Type::Index) return cast(wildcard.type(), var);
  return choices.chance(1, 4) ? Drawer(choices, *question.arena, question.fixed).index(3) : var;
}

Expr instantiate(Choices& choices, Arena& arena, Expr pattern, const Substitution& bindings) {
  if (pattern.op() == Op::Var) return bindings.at(pattern);
  if (pattern.is_const()) {
    return is_float(pattern.type()) ? arena.floating(pattern.type(), pattern.float_value())
                                    : arena.integer(pattern.type(), pattern.int_value());
  }
  std::vector<Expr> operands;
  for (const Expr operand : pattern.operands())
    operands.push_back(instantiate(choices, arena, operand, bindings));
  if (is_mirrored(choices, pattern.op())) std::ranges::reverse(operands);
  return pattern.op() == Op::Cast ? cast(pattern.type(), operands[0])
                                  : make(pattern.op(), operands);
}

}  // namespace

Question draw_random_question(Choices& choices, Form form) {
  Question question{.origin = "random"};
  Arena& arena = *question.arena;
  for (const std::string_view name : {"x", "y", "z"}) {
    if (name == "x" || choices.chance(2, 3)) add_variable(choices, question, name);
  }
  if (choices.chance(1, 4)) question.assumed = Drawer(choices, arena, question.fixed).condition(9);
  for (const std::string_view name : {"i", "j"}) {
    if (form == Form::Accesses && (name == "i" || choices.chance(1, 2))) {
      question.loops.push_back({arena.var(name), draw_factor(choices)});
    }
  }

  const std::vector<Variable> variables = question.variables();
  Drawer drawer(choices, arena, variables);
  const int64_t rank = form == Form::Accesses ? choices.between(1, 3) : 1;
  const auto size = static_cast<int>(choices.between(8, 40) / rank);
  const Shape shape(form == Form::Accesses ? rank : 0, choices.pick({1000, 16, 64}));
  do {
    Ask& ask = question.asks.emplace_back(Ask{.shape = shape});
    ask.condition = choices.chance(1, 4) ? drawer.condition(9) : arena.boolean(true);
    for (int64_t i = 0; i < rank; ++i) {
      const bool is_condition = form == Form::Expression && choices.chance(1, 4);
      ask.indices.push_back(is_condition ? drawer.condition(size) : drawer.index(size));
    }
  } while (form == Form::Accesses && question.asks.size() < 3 && choices.chance(1, 3));
  return question;
}

Question mutate_question(Choices& choices, Question question) {
  question.origin = "mutation";
  const std::vector<Expr*> roots = question.expressions();
  Expr& root = *choices.pick(std::span(roots).subspan(1));
  std::vector<Expr> parts;
  for_each_node(root, [&](Expr e) {
    if (e.type() == Type::Index || e.type() == Type::Bool) parts.push_back(e);
  });
  if (parts.empty()) return question;
  const Expr part = choices.pick(parts);
  const std::vector<Variable> variables = question.variables();
  Drawer drawer(choices, *question.arena, variables);
  const auto size = static_cast<int>(choices.between(1, 7));
  const Expr drawn = part.type() == Type::Bool ? drawer.condition(size)
                     : part.is_const()         ? question.arena->index(draw_constant(choices))
                                               : drawer.index(size);
  root = substitute(root, {{part, drawn}});
  return question;
}

Question draw_rule_instance(Choices& choices, const Rule& rule) {
  std::vector<const Claim*> claims;
  for (const Claim& claim : rule.claims) {
    if (rule.claims_mode(claim.mode)) claims.push_back(&claim);
  }
  const Expr pattern = choices.pick(claims)->left;
  Question question{.origin = "rule"};
  Substitution bindings;
  for (const Expr wildcard : variables_in(pattern)) {
    bindings[wildcard] = draw_for_wildcard(choices, question, wildcard);
  }
  const Expr instance = instantiate(choices, *question.arena, pattern, bindings);
  question.asks.push_back({.indices = {instance}, .condition = question.arena->boolean(true)});
  return question;
}

}  // namespace tilesmith::fuzz
