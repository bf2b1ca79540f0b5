#include "ir/text/parse.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include <functional>
#include <map>
#include <utility>
#include "ir/build.h"
#include "ir/limits.h"
#include "ir/nibbles.h"
#include "ir/sizes.h"
#include "ir/text/elaborate.h"
#include "ir/text/parse_trace.h"
#include "ir/traverse.h"
#include "support/error.h"
#include "support/text/spelling.h"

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
      require_room(tile_.trace->size(), max_steps, "steps in a schedule");
      tile_.trace->push_back(parse_step(arena(), tokens_));
      return;
    }
    if (tokens_.accept("expect")) {
      expectation();
    } else if (!tile_.trace && tokens_.accept("size")) {
      open_size();
    } else if (const auto role = role_here()) {
      if (tile_.trace)
        throw InputError("tensors are declared before `schedule`", tokens_.peek().position);
      require_room(tile_.workload.tensors.size(), max_tensors, "tensors in a workload");
      tokens_.next();
      tile_.workload.tensors.push_back(declaration(*role));
    } else {
      setting();
    }
    tokens_.expect_end_of_line();
  }

  /// For one more, at the cursor.
  void require_room(size_t count, size_t limit, std::string_view what) const {
    if (count >= limit)
      throw InputError(fmt::format("the limit is {} {}", limit, what), tokens_.peek().position);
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
      if (const int64_t format = whole_number(Type::I64, "a format");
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
      tile_.seed = whole_number(Type::U64, "a seed");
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

  int64_t whole_number(Type type, std::string_view what) {
    const Token token =
        tokens_.expect(Token::Kind::Integer, fmt::format("{} (a whole number)", what));
    const Syntax syntax{
        .kind = Syntax::Kind::Integer, .text = std::string(token.text), .position = token.position};
    return literal(arena(), syntax, type).int_value();
  }

  Token name(std::string_view what) {
    if (!is_valid_name(tokens_.peek().text)) tokens_.fail(what);
    return tokens_.next();
  }

  void open_size() {
    require_room(sizes_.size(), max_open_sizes, "sizes in a workload");
    const Token token = name("a size's name");
    const auto reject = [&](std::string_view why) {
      throw InputError(fmt::format("the size {} {}", token.text, why), token.position);
    };
    tokens_.expect("=");
    const int64_t least = whole_number(Type::Index, "the least size");
    tokens_.expect(":");
    const int64_t most = whole_number(Type::Index, "the greatest size");
    if (least > most) reject("has an empty range");
    if (most > max_size) reject(fmt::format("can be at most {}", max_size));
    if (axis_names_.contains(token.text)) reject("has the name of an axis");
    if (!sizes_.emplace(token.text, arena().open_size(token.text, least, most)).second)
      reject("is declared twice");
    if (!tokens_.accept("at")) return;
    const int64_t value = tile_.sizes[std::string(token.text)] =
        whole_number(Type::Index, "a size");
    if (value < least || value > most) reject(fmt::format("is {}, outside its range", value));
  }

  /// A whole number, or an expression of sizes.
  Expr length() {
    const bool is_plain = tokens_.at(",", 1) || tokens_.at("]", 1) || tokens_.at(";", 1);
    if (tokens_.at("-") || (is_plain && !is_valid_name(tokens_.peek().text)))
      return arena().index(whole_number(Type::Index, "an extent"));
    const Position position = tokens_.peek().position;
    const auto size_named = [&](const Syntax& syntax) {
      if (sizes_.contains(syntax.text)) return sizes_.at(syntax.text);
      throw InputError(fmt::format("`{}` is not a size", syntax.text), syntax.position,
                       fmt::format("declare it above, as in `size {} = 1:4096`", syntax.text));
    };
    const Expr e = elaborate(arena(), parse_syntax(tokens_), {.variable = size_named}, Type::Index);
    if (!is_length(e)) {
      throw InputError("an extent is made of sizes and whole numbers, by + - * // % min and max",
                       position);
    }
    at_position(position, [&] { capacity_of(e); });
    if (e.has_sizes()) return e;
    if (value_of(e, {}) < 0) throw InputError("this extent is negative", position);
    return arena().index(value_of(e, {}));
  }

  /// For a 4-bit type, that which it is read as.
  Type data_type(TensorName tensor) {
    tokens_.expect(":");
    for (const auto& [name, read_as] : {std::pair("i4", Type::I8), {"u4", Type::U8}}) {
      if (tokens_.accept(name)) return nibbles_[tensor] = read_as;
    }
    const auto type = type_named(tokens_.peek().text);
    if (!type || type == Type::Index) tokens_.fail("a type such as f32, i8 or bool");
    tokens_.next();
    return *type;
  }

  static void at_position(Position position, const std::function<void()>& check) {
    try {
      check();
    } catch (const InputError& error) {
      throw InputError(error.what(), position, error.hint());
    }
  }

  static void check_size(const Shape& shape, Position position) {
    at_position(position, [&] { element_count(shape); });
  }

  Tensor declaration(Role role) {
    const Token token = name("a tensor's name");
    if (const Tensor* earlier = tile_.workload.find(token.text)) {
      throw InputError(
          fmt::format("{} is already declared, on line {}", token.text, earlier->position.line),
          token.position);
    }
    Tensor tensor{.name = arena().tensor(token.text), .role = role, .position = token.position};
    if (role == Role::Let || role == Role::Output) {
      definition(tensor);
      pack_if_4_bit(tensor);
      return tensor;
    }
    tensor.type = data_type(tensor.name);
    tokens_.expect("[");
    std::vector<Expr> lengths;
    tokens_.list_until("]", [&] {
      require_room(lengths.size(), max_rank, "dimensions, for a tensor's rank");
      lengths.push_back(length());
    });
    set_lengths(tensor, lengths);
    if (role == Role::Const && !tensor.open_shape.empty())
      throw InputError("a const is known when compiling, so its shape has no sizes",
                       token.position);
    check_size(tensor.shape, tensor.position);
    pack_if_4_bit(tensor);
    if (tokens_.accept("=")) tensor.values = values_of(tensor);
    return tensor;
  }

  void pack_if_4_bit(Tensor& tensor) {
    if (!nibbles_.contains(tensor.name)) return;
    std::vector<Expr> lengths = lengths_of(arena(), tensor);
    if (lengths.empty() || !lengths.back().is_const() || lengths.back().int_value() % 2 != 0) {
      throw InputError("4-bit integers are stored in pairs, so their last extent is an even number",
                       tensor.position);
    }
    lengths.back() = arena().index(lengths.back().int_value() / 2);
    set_lengths(tensor, lengths);
    tensor.type = Type::U8;
    if (!tensor.definition) return;
    Definition& definition = *tensor.definition;
    if (definition.reducer || definition.step) {
      throw InputError("a reduction or a scan cannot be stored in 4 bits", tensor.position,
                       "give it a `let` of its own");
    }
    Axis& last = definition.axes.back();
    last.extent /= 2;
    definition.value = packed_nibbles(substitute(definition.value, {{last.var, last.var * 2}}),
                                      substitute(definition.value, {{last.var, last.var * 2 + 1}}));
  }

  Expr element_of(const Tensor& tensor, std::vector<Expr> indices) const {
    if (!nibbles_.contains(tensor.name)) return tensor.at(arena(), indices);
    const Expr index = std::exchange(indices.back(), floordiv(indices.back(), 2));
    return nibble_of(tensor.at(arena(), indices), index, nibbles_.at(tensor.name));
  }

  /// Throws unless `at` has given each of the sizes.
  void require_values(const Sizes& sizes, Position position) const {
    for (const auto& [name, size] : sizes) {
      if (tile_.sizes.contains(name)) continue;
      throw InputError(fmt::format("values can be listed only for one value of {}", name), position,
                       fmt::format("give it, as in `size {} = {}:{} at {}`", name, size.least(),
                                   size.most(), size.least()));
    }
  }

  Array values_of(const Tensor& tensor) {
    const Position position = tokens_.expect("[").position;
    Sizes sizes = tensor.definition ? sizes_ : Sizes();
    for (const Expr open : tensor.open_shape) collect_sizes(open, sizes);
    require_values(sizes, position);
    Shape shape = shape_at(tensor, tile_.sizes);
    const bool is_packed = nibbles_.contains(tensor.name);
    const Type type = is_packed ? nibbles_.at(tensor.name) : tensor.type;
    if (is_packed) shape.back() *= 2;
    check_size(shape, position);
    std::vector<Expr> listed;
    tokens_.list_until("]", [&] {
      const Syntax syntax = parse_syntax(tokens_);
      const int64_t number = listed.emplace_back(literal(arena(), syntax, type)).int_value();
      if (is_packed && (number < lowest(type) / 16 || number > highest(type) / 16))
        throw InputError(fmt::format("{} does not fit 4 bits", syntax.text), syntax.position);
    });
    if (std::ssize(listed) != element_count(shape)) {
      throw InputError(fmt::format("{} has {} elements, but {} values are listed",
                                   tensor.name.str(), element_count(shape), listed.size()),
                       position);
    }
    Array values(type, shape);
    for (int64_t i = 0; i < values.size(); ++i) {
      if (is_float(tensor.type)) {
        values.set_float(i, listed[i].float_value());
      } else {
        values.set_int(i, listed[i].int_value());
      }
    }
    return is_packed ? packed_nibbles(values) : values;
  }

  std::vector<Axis> axes_until(std::string_view close, std::vector<Expr>& in_scope) {
    std::vector<Axis> axes;
    tokens_.list_until(close, [&] {
      require_room(axes.size(), max_rank, "axes, for a tensor's rank or a reduction");
      const Token token = name("an axis, as in `i<8`");
      const Expr var = arena().var(token.text);
      if (std::ranges::count(in_scope, var) > 0) {
        throw InputError(fmt::format("the axis {} is declared twice", token.text), token.position);
      }
      if (sizes_.contains(token.text))
        throw InputError(fmt::format("the axis {} has the name of a size", token.text),
                         token.position);
      axis_names_.insert(token.text);
      in_scope.push_back(var);
      tokens_.expect("<");
      axes.push_back(axis_over(var, length()));
    });
    return axes;
  }

  void definition(Tensor& tensor) {
    Definition& definition = tensor.definition.emplace();
    std::vector<Expr> in_scope;
    tokens_.expect("[");
    definition.axes = axes_until("]", in_scope);
    tensor.shape = extents_of(definition.axes);
    tensor.open_shape = open_shape_of(definition.axes);
    check_size(tensor.shape, tensor.position);
    tensor.type = data_type(tensor.name);
    tokens_.expect("=");

    if (tokens_.at("(", 1) && tokens_.accept("scan")) {
      tokens_.next();
      const Token step = name("the axis of its steps");
      definition.step = arena().var(step.text);
      if (std::ranges::count(in_scope, definition.step) == 0) {
        throw InputError(fmt::format("`{}` is not an axis of {}", step.text, tensor.name.str()),
                         step.position);
      }
      tokens_.expect(";");
    }
    const Position position = tokens_.peek().position;
    if (tokens_.at("(", 1)) definition.reducer = reducer_named(tokens_.peek().text);
    if (definition.reducer) {
      tokens_.next();
      tokens_.expect("(");
      definition.reduction_axes = axes_until(";", in_scope);
      check_size(extents_of(definition.reduction_axes), position);
    }
    const bool gives_index = definition.reducer && finds_index(*definition.reducer);
    definition.value = elaborate(arena(), parse_syntax(tokens_), environment_of(tensor, in_scope),
                                 gives_index ? std::nullopt : std::optional(tensor.type));
    if (definition.reducer) {
      tokens_.accept(",");
      tokens_.expect(")");
    }
    if (definition.step) tokens_.expect(")");
    if (definition.reducer) check_reduction(definition, position);
    if (const Type type = gives_index ? Type::I64 : definition.value.type(); type != tensor.type) {
      throw InputError(
          fmt::format("the types differ: {} is declared {}, but its value is {}", tensor.name.str(),
                      to_string(tensor.type), to_string(type)),
          position,
          gives_index ? "" : fmt::format("convert it with {}(...)", to_string(tensor.type)));
    }
  }

  void check_reduction(const Definition& definition, Position position) const {
    const Reducer reducer = *definition.reducer;
    const auto reject = [&](std::string_view why, const std::string& hint = {}) {
      throw InputError(fmt::format("`{}` {}", to_string(reducer), why), position, hint);
    };
    const Type type = definition.value.type();
    if (!tokens_.at(Token::Kind::Newline))
      reject("must be the whole right-hand side", "give the reduction a `let` of its own");
    if (definition.reduction_axes.empty()) reject("needs an axis");
    if (finds_index(reducer) && definition.reduction_axes.size() > 1) reject("takes one axis");
    if (finds_index(reducer) && type == Type::Index)
      reject("is for data, not index", "convert it with i64(...)");
    if (type == Type::Bool && reducer != Reducer::Maximum && reducer != Reducer::Minimum)
      reject("is for numbers, not bool");
  }

  Environment environment_of(Tensor& tensor, const std::vector<Expr>& in_scope) {
    return {.variable =
                [&](const Syntax& syntax) {
                  if (sizes_.contains(syntax.text)) return sizes_.at(syntax.text);
                  const Expr var = arena().var(syntax.text);
                  if (std::ranges::count(in_scope, var) > 0) return var;
                  throw InputError(
                      fmt::format("`{}` is not an axis of {}", syntax.text, tensor.name.str()),
                      syntax.position,
                      tile_.workload.find(syntax.text) != nullptr
                          ? fmt::format("a tensor is read as {}[...]", syntax.text)
                          : "");
                },
            .tensor = [&](const Syntax& syntax) -> const Tensor& {
              if (const Tensor* read = tile_.workload.find(syntax.text)) return *read;
              if (syntax.text == tensor.name.str() && tensor.definition->step) return tensor;
              throw InputError(
                  syntax.text == tensor.name.str()
                      ? fmt::format("{} reads itself, which only a `scan` may", syntax.text)
                      : fmt::format("no tensor {} is declared above this", syntax.text),
                  syntax.position,
                  did_you_mean(syntax.text, tile_.workload.tensors,
                               [](const Tensor& t) { return std::string_view(t.name.str()); }));
            },
            .element = std::bind_front(&CaseParser::element_of, this),
            .positions = &tensor.positions};
  }

  void expectation() {
    Expectation expected{.position = tokens_.peek().position};
    if (tokens_.at("=", 1)) {
      const Token token = name("a tensor's name");
      const Tensor* tensor = tile_.workload.find(token.text);
      if (tensor == nullptr) {
        throw InputError(fmt::format("no tensor {} is declared above this", token.text),
                         token.position);
      }
      tokens_.next();
      expected.what = Expectation::Values{.tensor = tensor->name, .values = values_of(*tensor)};
    } else if (tokens_.accept("safe")) {
      expected.what = Expectation::Safe();
    } else if (tokens_.accept("refused")) {
      expected.what = Expectation::Refused{std::string(
          tokens_.at(Token::Kind::Newline) ? "" : tokens_.expect_word("a check's name").text)};
    } else if (tokens_.accept("size")) {
      const Token tensor = name("a tensor's name");
      tokens_.expect("=");
      expected.what = Expectation::Size{.tensor = std::string(tensor.text),
                                        .elements = whole_number(Type::Index, "a size")};
    } else if (!tokens_.accept("same")) {
      tokens_.fail("`same`, `safe`, `refused`, `size` or a tensor's values",
                   {"same", "safe", "refused", "size"});
    }
    tile_.expectations.push_back(std::move(expected));
  }

  Tokens tokens_;
  Case tile_;
  std::set<std::string_view> settings_;
  Sizes sizes_;
  std::map<TensorName, Type> nibbles_;  ///< The 4-bit tensors, and what each is read as.
  std::set<std::string_view> axis_names_;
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
