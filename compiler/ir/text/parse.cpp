#include "ir/text/parse.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "ir/limits.h"
#include "ir/text/declarations.h"
#include "ir/text/elaborate.h"
#include "ir/text/parse_trace.h"
#include "support/error.h"

namespace tilesmith {
namespace {

std::vector<std::string> opening_comments(std::string_view text) {
  std::vector<std::string> comments;
  while (text.starts_with('#')) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line.remove_prefix(line.starts_with("# ") ? 2 : 1);
    comments.emplace_back(line.substr(0, line.find_last_not_of('\r') + 1));
  }
  return comments;
}

class CaseParser {
 public:
  explicit CaseParser(std::string_view text) : tokens_(text) {
    tile_.comments = opening_comments(text);
  }

  Case parse() && {
    while (!tokens_.at(Token::Kind::End)) statement();
    if (std::ranges::count(tile_.workload.tensors, Role::Output, &Tensor::role) == 0) {
      throw InputError("the workload has no output", tokens_.peek().position);
    }
    return std::move(tile_);
  }

 private:
  Arena& arena() const { return *tile_.workload.arena; }

  void statement() {
    // No word is reserved: `input = loops(S)` is a step.
    if (tile_.trace && (tokens_.at("(", 1) || tokens_.at(",", 1) || tokens_.at("=", 1))) {
      tokens_.require_room(tile_.trace->size(), max_steps, "steps in a schedule");
      tile_.trace->push_back(parse_step(arena(), tokens_));
      return;
    }
    if (tokens_.accept("expect")) {
      expectation();
    } else if (!tile_.trace && tokens_.accept("size")) {
      declarations_.open_size();
    } else if (const auto role = role_here()) {
      if (tile_.trace)
        throw InputError("tensors are declared before `schedule`", tokens_.peek().position);
      declarations_.tensors(*role);
    } else {
      setting();
    }
    tokens_.expect_end_of_line();
  }

  std::optional<Role> role_here() const {
    for (const Role role : {Role::Input, Role::Const, Role::Let, Role::Output}) {
      if (tokens_.at(to_string(role))) return role;
    }
    return std::nullopt;
  }

  void setting() {
    const Token name = tokens_.peek();
    if (tokens_.accept("format")) {
      const Position position = tokens_.peek().position;
      if (const int64_t format = whole_number(arena(), tokens_, Type::I64, "a format");
          format < 1 || format > tile_format) {
        throw InputError(
            fmt::format("this version of Tilesmith reads formats up to {}, not format {}",
                        tile_format, format),
            position);
      }
    } else if (tokens_.accept("target")) {
      const Token target = tokens_.expect_word("a target");
      tile_.target = parse_target(target.text, target.position);
    } else if (tokens_.accept("seed")) {
      tile_.seed = whole_number(arena(), tokens_, Type::U64, "a seed");
    } else if (tokens_.accept("schedule")) {
      tile_.trace.emplace();
    } else {
      tokens_.fail(tile_.trace ? "a step or `expect`"
                               : "`input`, `const`, `let`, `output`, `schedule` or `expect`",
                   {"input", "const", "let", "output", "size", "schedule", "expect", "format",
                    "target", "seed"});
    }
    if (!settings_.insert(name.text).second) {
      throw InputError(fmt::format("`{}` is given twice", name.text), name.position);
    }
  }

  void expectation() {
    Expectation expected{.position = tokens_.peek().position};
    if (tokens_.at("=", 1)) {
      const Token token = expect_name(tokens_, "a tensor's name");
      const Tensor* tensor = tile_.workload.find(token.text);
      if (tensor == nullptr) {
        throw InputError(fmt::format("no tensor {} is declared above this", token.text),
                         token.position);
      }
      tokens_.next();
      expected.what =
          Expectation::Values{.tensor = tensor->name, .values = declarations_.values_of(*tensor)};
    } else if (tokens_.accept("safe")) {
      expected.what = Expectation::Safe();
    } else if (tokens_.accept("refused")) {
      expected.what = Expectation::Refused{std::string(
          tokens_.at(Token::Kind::Newline) ? "" : tokens_.expect_word("a check's name").text)};
    } else if (tokens_.accept("size")) {
      const Token tensor = expect_name(tokens_, "a tensor's name");
      tokens_.expect("=");
      expected.what =
          Expectation::Size{.tensor = std::string(tensor.text),
                            .elements = whole_number(arena(), tokens_, Type::Index, "a size")};
    } else if (!tokens_.accept("same")) {
      tokens_.fail("`same`, `safe`, `refused`, `size` or a tensor's values",
                   {"same", "safe", "refused", "size"});
    }
    tile_.expectations.push_back(std::move(expected));
  }

  Tokens tokens_;
  Case tile_;
  std::set<std::string_view> settings_;
  DeclarationParser declarations_{tokens_, tile_};
};

}  // namespace

Case parse_case(std::string_view text) {
  return CaseParser(text).parse();
}

Expr parse_index_expression(Arena& arena, std::string_view text) {
  Tokens tokens(text);
  const Syntax syntax = parse_syntax(tokens);
  tokens.expect_end_of_line();
  tokens.expect(Token::Kind::End, "the end of the expression");
  return elaborate(arena, syntax,
                   {.variable = [&](const Syntax& name) { return arena.var(name.text); }});
}

bool is_valid_name(std::string_view text) {
  constexpr std::string_view alphabet =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  constexpr std::array reserved = {"_", "and", "or", "not", "true", "false", "nan", "inf"};
  return !text.empty() && text.find_first_not_of(alphabet) == std::string_view::npos &&
         (text[0] < '0' || text[0] > '9') && std::ranges::count(reserved, text) == 0;
}

}  // namespace tilesmith
