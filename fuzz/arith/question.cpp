#include "fuzz/arith/question.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/text/elaborate.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

using Kind = Token::Kind;

Expr read_condition(Question& question, Tokens& tokens, std::span<const Variable> variables) {
  const Position position = tokens.peek().position;
  const Expr condition = read_expression(*question.arena, tokens, variables);
  if (condition.type() != Type::Bool) throw InputError("expected a condition", position);
  return condition;
}

void read_loops(Question& question, Tokens& tokens) {
  std::vector<Variable> variables = question.variables();
  while (!tokens.at(Kind::Newline)) {
    const Position position = tokens.peek().position;
    read_variable(*question.arena, tokens, variables);
    const auto [var, range] = variables.back();
    if (range.min != 0 || range.max == INT64_MAX) {
      throw InputError("a loop starts at 0, and its extent fits 64 bits", position);
    }
    question.loops.push_back({var, range.max + 1});
  }
}

Ask read_ask(Question& question, Tokens& tokens) {
  const Position position = tokens.peek().position;
  const std::vector<Variable> variables = question.variables();
  Ask ask{.condition = question.arena->boolean(true)};
  do ask.indices.push_back(read_expression(*question.arena, tokens, variables));
  while (tokens.accept(","));
  if (tokens.accept("in")) {
    do ask.shape.push_back(literal(*question.arena, parse_syntax(tokens), Type::Index).int_value());
    while (tokens.accept(","));
    if (ask.shape.size() != ask.indices.size() || std::ranges::min(ask.shape) < 0) {
      throw InputError("each index needs one extent, and none is negative", position);
    }
  }
  if (tokens.accept("if")) ask.condition = read_condition(question, tokens, variables);
  return ask;
}

template <class Items, class Print>
std::string joined(const Items& items, std::string_view separator, Print print) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator) += print(item);
  return text;
}

}  // namespace

std::vector<Variable> Question::variables() const {
  std::vector<Variable> all = fixed;
  for (const Axis& loop : loops) all.push_back({loop.var, {0, loop.extent - 1}});
  return all;
}

std::vector<Expr*> Question::expressions() {
  std::vector<Expr*> all = {&assumed};
  for (Ask& ask : asks) {
    all.push_back(&ask.condition);
    for (Expr& index : ask.indices) all.push_back(&index);
  }
  return all;
}

Question parse_question(std::string_view text) {
  Question question;
  Tokens tokens(text);
  const auto line = [&](std::string_view keyword, const auto& read) {
    if (!tokens.accept(keyword)) return false;
    read();
    tokens.expect_end_of_line();
    return true;
  };
  line("from", [&] { question.origin = tokens.expect(Kind::Name, "a name").text; });
  line("fixed", [&] {
    while (!tokens.at(Kind::Newline)) read_variable(*question.arena, tokens, question.fixed);
  });
  line("loops", [&] { read_loops(question, tokens); });
  line("assume", [&] { question.assumed = read_condition(question, tokens, question.fixed); });
  while (!tokens.at(Kind::End) || question.asks.empty()) {
    if (!line("ask", [&] { question.asks.push_back(read_ask(question, tokens)); }))
      tokens.fail("`ask`");
  }
  return question;
}

std::string to_string(const Question& question) {
  const auto ranges = [](std::span<const Variable> variables) {
    return joined(variables, " ", [](const Variable& v) {
      return fmt::format("{}={}:{}", v.var.name(), v.range.min, v.range.max);
    });
  };
  const std::vector<Variable> variables = question.variables();
  std::string text;
  const auto line = [&](std::string_view keyword, const std::string& rest) {
    if (!rest.empty()) text += fmt::format("{} {}\n", keyword, rest);
  };
  line("from", question.origin);
  line("fixed", ranges(question.fixed));
  line("loops", ranges(std::span(variables).subspan(question.fixed.size())));
  if (!question.assumed.is(1)) line("assume", to_string(question.assumed));
  for (const auto& [indices, shape, condition] : question.asks) {
    std::string rest = joined(indices, ", ", [](Expr e) { return to_string(e); });
    if (!shape.empty())
      rest += " in " + joined(shape, ", ", [](int64_t n) { return std::to_string(n); });
    if (!condition.is(1)) rest += " if " + to_string(condition);
    line("ask", rest);
  }
  return text;
}

int64_t tree_size(Expr e) {
  std::unordered_map<Expr, int64_t> sizes;
  for_each_node(e, [&](Expr node) {
    int64_t size = 1;
    for (const Expr operand : node.operands()) size += sizes.at(operand);
    sizes[node] = std::min(size, int64_t{1} << 40U);
  });
  return sizes.at(e);
}

}  // namespace tilesmith::fuzz
