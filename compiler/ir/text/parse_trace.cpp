#include "ir/text/parse_trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/limits.h"
#include "ir/text/elaborate.h"
#include "ir/text/parse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

IndexMap parse_index_map(Arena& arena, Tokens& tokens) {
  IndexMap map;
  tokens.expect("(");
  tokens.list_until(")", [&] {
    const Token name = tokens.expect(Token::Kind::Name, "a parameter's name");
    const Expr parameter = arena.var(name.text);
    if (!is_valid_name(name.text) || std::ranges::count(map.parameters, parameter) > 0) {
      throw InputError(fmt::format("`{}` cannot name this parameter", name.text), name.position);
    }
    map.parameters.push_back(parameter);
  });
  const Environment environment{
      .variable = [&](const Syntax& name) { return arena.var(name.text); }};
  tokens.expect("->");
  tokens.expect("[");
  tokens.list_until("]", [&] {
    const Syntax syntax = parse_syntax(tokens);
    map.results.push_back(elaborate(arena, syntax, environment, Type::Index));
    if (map.results.size() > 2 * max_rank)
      throw InputError(fmt::format("the limit is {} dimensions in a layout", 2 * max_rank),
                       syntax.position);
    if (map.results.back().type() != Type::Index)
      throw InputError("a map gives indices", syntax.position);
  });
  return map;
}

Argument parse_value(Arena& arena, Tokens& tokens, bool in_list) {
  Argument argument{.position = tokens.peek().position};
  if (tokens.accept("_")) {
    argument.value = Argument::Hole();
  } else if (!in_list && tokens.accept("[")) {
    Argument::List items;
    tokens.list_until("]", [&] {
      if (items.size() == max_list_items)
        throw InputError(fmt::format("the limit is {} items in a list", max_list_items),
                         argument.position);
      items.push_back(parse_value(arena, tokens, true));
    });
    argument.value = std::move(items);
  } else if (!in_list && tokens.at("(")) {
    argument.value = parse_index_map(arena, tokens);
  } else if (tokens.at(Token::Kind::Quoted)) {
    const std::string_view quoted = tokens.next().text;
    argument.value = Argument::Quoted{std::string(quoted.substr(1, quoted.size() - 2))};
  } else if (tokens.at(Token::Kind::Name) && is_valid_name(tokens.peek().text)) {
    argument.value = Argument::Word{std::string(tokens.expect_word("a name").text)};
  } else if (const Syntax syntax = parse_syntax(tokens); syntax.kind == Syntax::Kind::Float) {
    argument.value = literal(arena, syntax, Type::F64).float_value();
  } else {
    argument.value =
        literal(arena, syntax, syntax.kind == Syntax::Kind::Bool ? Type::Bool : Type::Index)
            .int_value();
  }
  return argument;
}

}  // namespace

Step parse_step(Arena& arena, Tokens& tokens) {
  Step step{.position = tokens.peek().position};
  if (tokens.at(",", 1) || tokens.at("=", 1)) {
    tokens.list_until("=", [&] {
      if (!tokens.at("_") && !is_valid_name(tokens.peek().text)) tokens.fail("a name for a result");
      step.results.emplace_back(tokens.next().text);
    });
  }
  step.primitive = tokens.expect(Token::Kind::Name, "a step").text;
  tokens.expect("(");
  tokens.list_until(")", [&] {
    std::string keyword;
    if (tokens.at(Token::Kind::Name) && tokens.at("=", 1)) {
      keyword = tokens.next().text;
      tokens.next();
    }
    step.arguments.push_back(parse_value(arena, tokens, false));
    step.arguments.back().keyword = std::move(keyword);
  });
  tokens.expect_end_of_line();
  return step;
}

Trace parse_trace(Arena& arena, std::string_view text) {
  Tokens tokens(text);
  Trace trace;
  while (!tokens.at(Token::Kind::End)) trace.push_back(parse_step(arena, tokens));
  return trace;
}

}  // namespace tilesmith
