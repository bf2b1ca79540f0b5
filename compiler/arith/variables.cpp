#include "arith/variables.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/text/elaborate.h"
#include "ir/text/parse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

bool declares(std::span<const Variable> variables, Expr var) {
  return std::ranges::find(variables, var, &Variable::var) != variables.end();
}

int64_t read_end(Arena& arena, Tokens& tokens) {
  return literal(arena, parse_syntax(tokens), Type::Index).int_value();
}

}  // namespace

void read_variable(Arena& arena, Tokens& tokens, std::vector<Variable>& variables) {
  if (!is_valid_name(tokens.peek().text)) tokens.fail("a range such as x=0:15");
  const Token name = tokens.next();
  const Expr var = arena.var(name.text);
  if (declares(variables, var)) {
    throw InputError(fmt::format("{} already has a range", name.text), name.position);
  }
  tokens.expect("=");
  const Position position = tokens.peek().position;
  const int64_t min = read_end(arena, tokens);
  tokens.expect(":");
  const int64_t max = read_end(arena, tokens);
  if (min > max) {
    throw InputError(fmt::format("the range {}:{} is empty", min, max), position,
                     "both ends are included, and the lesser comes first");
  }
  variables.push_back({var, {min, max}});
}

Expr read_expression(Arena& arena, Tokens& tokens, std::span<const Variable> variables,
                     Positions* positions) {
  const auto variable = [&](const Syntax& name) {
    const Expr var = arena.var(name.text);
    if (declares(variables, var)) return var;
    throw InputError(fmt::format("the variable {} is unbound", name.text), name.position,
                     fmt::format("give it a range, such as {}=0:15", name.text));
  };
  return elaborate(arena, parse_syntax(tokens), {.variable = variable, .positions = positions});
}

Analyzer knowing(std::span<const Variable> variables, const ArithOptions& options) {
  Analyzer analyzer(options);
  for (const auto& [var, range] : variables) analyzer = analyzer.with(var, range);
  return analyzer;
}

}  // namespace tilesmith
