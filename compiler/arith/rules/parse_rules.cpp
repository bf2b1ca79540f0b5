// name [modes] for types: left -> right if guard by lemma condition, cases condition, ...
#include <fmt/core.h>

#include <algorithm>

#include "arith/rules/rules.h"
#include "ir/text/elaborate.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

using Kind = Token::Kind;

constexpr std::string_view rules_format = "1";

struct RuleSyntax {
  std::vector<Type> types;
  Syntax left;
  Syntax right;
  std::optional<Syntax> guard;
  std::vector<Syntax> lemmas;
  std::vector<Syntax> cases;
};

/// Spells `div` and `mod` as the operations of `mode`. Returns whether there were any.
bool resolve_mode(Syntax& syntax, DivisionMode mode) {
  bool found = syntax.kind == Syntax::Kind::Call && (syntax.text == "div" || syntax.text == "mod");
  if (found) {
    if (syntax.operands.size() != 2) {
      throw InputError(fmt::format("`{}` takes 2 arguments", syntax.text), syntax.position);
    }
    syntax.kind = Syntax::Kind::Operator;
    syntax.op = syntax.text == "div" ? quotient_op(mode) : remainder_op(mode);
  }
  for (Syntax& operand : syntax.operands) found = resolve_mode(operand, mode) || found;
  return found;
}

Type type_of_wildcard(const Syntax& name, Type rule_type) {
  const std::string_view text = name.text;
  if (text == "p" || text == "q") return Type::Bool;
  const bool is_constant = text.size() > 1 && text[0] == 'c' &&
                           text.find_first_not_of("0123456789", 1) == std::string_view::npos;
  if (is_constant || text == "x" || text == "y" || text == "z" || text == "w") return rule_type;
  throw InputError(fmt::format("`{}` is not a wildcard", text), name.position,
                   "x, y, z and w match values, p and q conditions, and c1, c2, ... constants");
}

Claim instantiate(Arena& arena, const RuleSyntax& rule, Type type, DivisionMode mode) {
  Claim claim{.type = type};
  const auto variable = [&](const Syntax& name) {
    const Expr wildcard = arena.var(name.text, type_of_wildcard(name, type));
    if (claim.left && !contains(claim.left, wildcard)) {
      throw InputError(fmt::format("`{}` is not bound by the left side", name.text), name.position);
    }
    return wildcard;
  };
  const auto read = [&](Syntax syntax, std::optional<Type> expected) {
    if (resolve_mode(syntax, mode)) claim.mode = mode;
    const Expr e = elaborate(arena, syntax, {.variable = variable}, expected.value_or(type));
    if (!expected || e.type() == *expected) return e;
    throw InputError(
        fmt::format("this must be of type {}, not {}", to_string(*expected), to_string(e.type())),
        syntax.position);
  };

  claim.left = read(rule.left, std::nullopt);
  claim.right = read(rule.right, claim.left.type());
  claim.guard = rule.guard ? read(*rule.guard, Type::Bool) : arena.boolean(true);
  for (const Syntax& lemma : rule.lemmas) claim.lemmas.push_back(read(lemma, Type::Bool));
  for (const Syntax& condition : rule.cases) claim.cases.push_back(read(condition, Type::Bool));
  return claim;
}

class RuleReader {
 public:
  explicit RuleReader(const Source& source) : file_(source.name), tokens_(source.text) {}

  std::vector<Rule> read() && {
    if (at_directive("format")) read_format();
    while (!tokens_.at(Kind::End)) {
      if (at_directive("phase")) {
        read_phase();
      } else {
        read_rule();
      }
    }
    return std::move(rules_);
  }

 private:
  bool line_has(std::string_view symbol) const {
    for (size_t i = 0; tokens_.peek(i).kind != Kind::Newline && tokens_.peek(i).kind != Kind::End;
         ++i) {
      if (tokens_.at(symbol, i)) return true;
    }
    return false;
  }

  bool at_directive(std::string_view word) { return !line_has("->") && tokens_.accept(word); }

  void read_format() {
    const Token version = tokens_.expect(Kind::Integer, "a format number");
    if (version.text != rules_format) {
      throw InputError(
          fmt::format("this version reads rules of format {}, not {}", rules_format, version.text),
          version.position);
    }
    tokens_.expect_end_of_line();
  }

  void read_phase() {
    constexpr std::array<std::string_view, 3> names = {"simplify", "divisions", "narrowing"};
    const auto* found = std::ranges::find(names, tokens_.peek().text);
    if (found == names.end()) tokens_.fail("`simplify`, `divisions` or `narrowing`");
    phase_ = static_cast<Phase>(found - names.begin());
    tokens_.next();
    tokens_.expect_end_of_line();
  }

  std::vector<DivisionMode> read_modes() {
    if (!tokens_.accept("[")) return {division_modes.begin(), division_modes.end()};
    std::vector<DivisionMode> modes;
    do {
      const auto mode = mode_named(tokens_.peek().text);
      if (!mode) tokens_.fail("`floor`, `trunc` or `euclid`", {"floor", "trunc", "euclid"});
      modes.push_back(*mode);
      tokens_.next();
    } while (tokens_.continues_list());
    tokens_.expect("]");
    return modes;
  }

  std::vector<Type> read_types() {
    if (!tokens_.accept("for")) return {Type::Index};
    std::vector<Type> types;
    do {
      const std::string_view word = tokens_.peek().text;
      const size_t before = types.size();
      if (const auto type = type_named(word)) types.push_back(*type);
      std::ranges::copy_if(data_types, std::back_inserter(types), [&](Type type) {
        return (word == "signed" && is_signed(type)) || (word == "unsigned" && is_unsigned(type)) ||
               (word == "floats" && is_float(type));
      });
      if (types.size() == before) tokens_.fail("a type, `signed`, `unsigned` or `floats`");
      tokens_.next();
    } while (tokens_.continues_list());
    return types;
  }

  std::string read_name() {
    const Position position = tokens_.peek().position;
    const bool is_named = line_has(":") && tokens_.at(Kind::Name);
    if (!is_named) return fmt::format("rule-{}", rules_.size() + 1);
    const std::string_view first = tokens_.next().text;
    std::string name(first);
    const auto touches = [&] { return tokens_.peek().text.data() == first.data() + name.size(); };
    while (touches() && !tokens_.at(":") && !tokens_.at("[")) name += tokens_.next().text;
    if (std::ranges::count(rules_, name, &Rule::name) > 0) {
      throw InputError(fmt::format("there is already a rule named {}", name), position);
    }
    return name;
  }

  void read_hints(RuleSyntax& rule) {
    do {
      const bool is_lemma = tokens_.accept("lemma");
      if (!is_lemma && !tokens_.accept("cases")) tokens_.fail("`lemma` or `cases`");
      (is_lemma ? rule.lemmas : rule.cases).push_back(parse_syntax(tokens_));
    } while (tokens_.continues_list());
  }

  void read_rule() {
    const bool has_heading = line_has(":");
    Rule rule{.file = file_, .position = tokens_.peek().position, .phase = phase_, .arena = arena_};
    rule.name = read_name();
    rule.modes = read_modes();
    RuleSyntax syntax{.types = read_types()};
    if (has_heading) tokens_.expect(":");
    syntax.left = parse_syntax(tokens_);
    tokens_.expect("->");
    syntax.right = parse_syntax(tokens_);
    if (tokens_.accept("if")) syntax.guard = parse_syntax(tokens_);
    if (tokens_.accept("by")) read_hints(syntax);
    tokens_.expect_end_of_line();

    for (const Type type : syntax.types) {
      for (const DivisionMode mode : division_modes) {
        if (!rule.claims.emplace_back(instantiate(*arena_, syntax, type, mode)).mode) break;
      }
    }
    rules_.push_back(std::move(rule));
  }

  std::string file_;
  Tokens tokens_;
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  Phase phase_ = Phase::Simplify;
  std::vector<Rule> rules_;
};

}  // namespace

std::vector<Rule> parse_rules(const Source& source) {
  return reading(source, [&] { return RuleReader(source).read(); });
}

}  // namespace tilesmith
