#include "ir/text/declarations.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/build.h"
#include "ir/limits.h"
#include "ir/nibbles.h"
#include "ir/text/parse.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {

int64_t whole_number(Arena& arena, Tokens& tokens, Type type, std::string_view what) {
  const Token token = tokens.expect(Token::Kind::Integer, fmt::format("{} (a whole number)", what));
  const Syntax syntax{
      .kind = Syntax::Kind::Integer, .text = std::string(token.text), .position = token.position};
  return literal(arena, syntax, type).int_value();
}

Token expect_name(Tokens& tokens, std::string_view what) {
  if (!is_valid_name(tokens.peek().text)) tokens.fail(what);
  return tokens.next();
}

void DeclarationParser::open_size() {
  tokens_.require_room(sizes_.size(), max_open_sizes, "sizes in a workload");
  const Token token = expect_name(tokens_, "a size's name");
  const auto reject = [&](std::string_view why) {
    throw InputError(fmt::format("the size {} {}", token.text, why), token.position);
  };
  tokens_.expect("=");
  const int64_t least = whole_number(arena(), tokens_, Type::Index, "the least size");
  tokens_.expect(":");
  const int64_t most = whole_number(arena(), tokens_, Type::Index, "the greatest size");
  if (least > most) reject("has an empty range");
  if (most > max_size) reject(fmt::format("can be at most {}", max_size));
  if (axis_names_.contains(token.text)) reject("has the name of an axis");
  if (!sizes_.emplace(token.text, arena().open_size(token.text, least, most)).second)
    reject("is declared twice");
  if (!tokens_.accept("at")) return;
  const int64_t value = tile_.sizes[std::string(token.text)] =
      whole_number(arena(), tokens_, Type::Index, "a size");
  if (value < least || value > most) reject(fmt::format("is {}, outside its range", value));
}

/// A whole number, or an expression of sizes.
Expr DeclarationParser::length() {
  const size_t end = tokens_.at("-") ? 2 : 1;
  const bool is_plain = tokens_.at(",", end) || tokens_.at("]", end) || tokens_.at(";", end);
  if (is_plain && !is_valid_name(tokens_.peek().text))
    return arena().index(whole_number(arena(), tokens_, Type::Index, "an extent"));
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
Type DeclarationParser::data_type(TensorName tensor) {
  for (const auto& [name, read_as] : {std::pair("i4", Type::I8), {"u4", Type::U8}}) {
    if (tokens_.accept(name)) return nibbles_[tensor] = read_as;
  }
  const auto type = type_named(tokens_.peek().text);
  if (!type || type == Type::Index) tokens_.fail("a type such as f32, i8 or bool");
  tokens_.next();
  return *type;
}

void DeclarationParser::at_position(Position position, const std::function<void()>& check) {
  try {
    check();
  } catch (const InputError& error) {
    throw InputError(error.what(), position, error.hint());
  }
}

void DeclarationParser::check_size(const Shape& shape, Position position) {
  at_position(position, [&] { element_count(shape); });
}

void DeclarationParser::require_new(std::string_view name, Position position) const {
  if (const Tensor* earlier = tile_.workload.find(name)) {
    throw InputError(
        fmt::format("{} is already declared, on line {}", name, earlier->position.line), position);
  }
}

Tensor DeclarationParser::new_tensor(Role role) {
  const Token token = expect_name(tokens_, "a tensor's name");
  require_new(token.text, token.position);
  return {.name = arena().tensor(token.text), .role = role, .position = token.position};
}

void DeclarationParser::tensors(Role role) {
  std::vector<Tensor>& all = tile_.workload.tensors;
  const auto require_room = [&] {
    tokens_.require_room(all.size(), max_tensors, "tensors in a workload");
  };
  require_room();
  tokens_.next();
  if (role == Role::Input || role == Role::Const) {
    Tensor tensor = new_tensor(role);
    given(tensor);
    all.push_back(std::move(tensor));
    return;
  }
  for (Tensor& tensor : definitions(role)) {
    require_room();
    require_new(tensor.name.str(), tensor.position);
    pack_if_4_bit(tensor);
    all.push_back(std::move(tensor));
  }
}

void DeclarationParser::given(Tensor& tensor) {
  tokens_.expect(":");
  tensor.type = data_type(tensor.name);
  tokens_.expect("[");
  std::vector<Expr> lengths;
  tokens_.list_until("]", [&] {
    tokens_.require_room(lengths.size(), max_rank, "dimensions, for a tensor's rank");
    lengths.push_back(length());
  });
  set_lengths(tensor, lengths);
  if (tensor.role == Role::Const && !tensor.open_shape.empty())
    throw InputError("a const is known when compiling, so its shape has no sizes", tensor.position);
  check_size(tensor.shape, tensor.position);
  pack_if_4_bit(tensor);
  if (tokens_.accept("=")) tensor.values = values_of(tensor);
}

void DeclarationParser::pack_if_4_bit(Tensor& tensor) {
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
  Axis& last = definition.axes.back();
  last.extent /= 2;
  definition.value = packed_nibbles(substitute(definition.value, {{last.var, last.var * 2}}),
                                    substitute(definition.value, {{last.var, last.var * 2 + 1}}));
}

Expr DeclarationParser::element_of(const Tensor& tensor, std::vector<Expr> indices) const {
  if (!nibbles_.contains(tensor.name)) return tensor.at(arena(), indices);
  const Expr index = std::exchange(indices.back(), floordiv(indices.back(), 2));
  return nibble_of(tensor.at(arena(), indices), index, nibbles_.at(tensor.name));
}

/// Throws unless `at` has given each of the sizes.
void DeclarationParser::require_values(const Sizes& sizes, Position position) const {
  for (const auto& [name, size] : sizes) {
    if (tile_.sizes.contains(name)) continue;
    throw InputError(fmt::format("values can be listed only for one value of {}", name), position,
                     fmt::format("give it, as in `size {} = {}:{} at {}`", name, size.least(),
                                 size.most(), size.least()));
  }
}

Array DeclarationParser::values_of(const Tensor& tensor) {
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
    throw InputError(fmt::format("{} has {} elements, but {} values are listed", tensor.name.str(),
                                 element_count(shape), listed.size()),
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

}  // namespace tilesmith
