#include <fmt/core.h>

#include <memory>

#include "arith/validate.h"
#include "cli/command.h"
#include "ir/text/print.h"
#include "support/error.h"

namespace tilesmith::cli {
namespace {

struct SimplifyArguments {
  std::string expression;
  std::vector<std::string> variables;
  bool explain = false;
};

std::vector<Variable> read_variables(Arena& arena, std::span<const std::string> texts) {
  std::vector<Variable> variables;
  for (const std::string& text : texts) {
    reading({"--var", text}, [&] {
      Tokens tokens(text);
      read_variable(arena, tokens, variables);
      tokens.expect_end_of_line();
      tokens.expect(Token::Kind::End, "the end of the range");
    });
  }
  return variables;
}

Expr read_expression(Arena& arena, const std::string& text, std::span<const Variable> variables) {
  return reading({"expression", text}, [&] {
    Tokens tokens(text);
    Positions positions;
    const Expr e = read_expression(arena, tokens, variables, &positions);
    tokens.expect_end_of_line();
    tokens.expect(Token::Kind::End, "the end of the expression");
    validate(e, variables, positions);
    return e;
  });
}

Outcome simplify(const SimplifyArguments& arguments, const Console& console) {
  Arena arena;
  const std::vector<Variable> variables = read_variables(arena, arguments.variables);
  const Expr e = read_expression(arena, arguments.expression, variables);

  Json::array_t steps;
  std::string explanation;
  const auto watch = [&](std::string_view kind) {
    return [&, kind](std::string_view name, Expr before, Expr after) {
      explanation +=
          fmt::format("  {} {}: {} -> {}\n", kind, name, to_string(before), to_string(after));
      steps.emplace_back(Json::object_t{
          {std::string(kind), name}, {"before", to_string(before)}, {"after", to_string(after)}});
    };
  };
  ArithOptions options;
  if (arguments.explain) options = {.on_rewrite = watch("rule"), .on_analysis = watch("analysis")};

  const std::string result = to_string(knowing(variables, options).simplify(e));
  console.print(result + "\n" + explanation);
  Outcome outcome{.json = {{"result", result}}};
  if (arguments.explain) outcome.json.emplace_back("steps", steps);
  return outcome;
}

}  // namespace

Command simplify_command() {
  const auto arguments = std::make_shared<SimplifyArguments>();
  return {.usage = {.name = "simplify",
                    .summary = "Simplify an index expression or a condition",
                    .example = "tilesmith simplify '(4 * x + y) // 4' --var x=-9:9 --var y=0:3",
                    .options = {{.names = "EXPR",
                                 .to = &arguments->expression,
                                 .help = "The expression, written as in a .tile file",
                                 .required = true},
                                {"--var", &arguments->variables,
                                 "A variable's range, both ends included", "NAME=MIN:MAX"},
                                {"--explain", &arguments->explain,
                                 "List the rules and analyses that changed something"}}},
          .run = [arguments](const Console& console) { return simplify(*arguments, console); }};
}

}  // namespace tilesmith::cli
