// The declarations that have a right-hand side: values, reductions, scans and folds.

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "ir/limits.h"
#include "ir/text/declarations.h"
#include "support/error.h"
#include "support/text/spelling.h"

namespace tilesmith {
namespace {

void check_reduction(const Definition& definition, bool is_whole, Position position) {
  const Reducer reducer = *definition.reducer;
  const auto reject = [&](std::string_view why, const std::string& hint = {}) {
    throw InputError(fmt::format("`{}` {}", to_string(reducer), why), position, hint);
  };
  const Type type = definition.value.type();
  if (!is_whole)
    reject("must be the whole right-hand side", "give the reduction a `let` of its own");
  if (definition.reduction_axes.empty()) reject("needs an axis");
  if (finds_index(reducer) && definition.reduction_axes.size() > 1) reject("takes one axis");
  if (finds_index(reducer) && type == Type::Index)
    reject("is for data, not index", "convert it with i64(...)");
  if (type == Type::Bool && reducer != Reducer::Maximum && reducer != Reducer::Minimum)
    reject("is for numbers, not bool");
}

void check_declared_type(const Tensor& tensor, Type type, Position position, bool can_convert) {
  if (type == tensor.type) return;
  throw InputError(
      fmt::format("the types differ: {} is declared {}, but its value is {}", tensor.name.str(),
                  to_string(tensor.type), to_string(type)),
      position, can_convert ? fmt::format("convert it with {}(...)", to_string(tensor.type)) : "");
}

/// The members of a tuple share one accumulator.
void check_shared_reduction(std::span<const Tensor> members) {
  for (const Tensor& member : members) {
    const std::optional<Reducer> reducer = member.definition->reducer;
    const auto suits = [&](const Tensor& other) {
      return other.type == member.type && other.definition->reducer.value_or(*reducer) == *reducer;
    };
    if (!reducer || (!finds_index(*reducer) && std::ranges::all_of(members, suits))) continue;
    throw InputError(finds_index(*reducer)
                         ? fmt::format("a member of a tuple cannot be an `{}`", to_string(*reducer))
                         : "a tuple that has a reduction has one type, and one kind of reduction",
                     member.position);
  }
}

}  // namespace

std::vector<Tensor> DeclarationParser::definitions(Role role) {
  Names names;
  std::vector<Tensor> members = head(role, names);
  names.members = members;
  const Position position = tokens_.peek().position;
  const auto accept_call = [&](std::string_view word) {
    return tokens_.at("(", 1) && tokens_.accept(word) && tokens_.accept("(");
  };
  std::vector<Accumulator> accumulators;
  if (accept_call("fold")) {
    require_whole_bytes(members, "a fold");
    accumulators = fold(members, names);
  } else if (accept_call("scan")) {
    require_whole_bytes(members, "a scan");
    scan(members, names);
  } else if (members.size() == 1) {
    value_or_reduction(members[0], names);
  } else {
    tokens_.fail("`fold` or `scan`, which give a tuple", {"fold", "scan"});
  }
  if (members.size() == 1 && accumulators.empty()) return members;

  check_shared_reduction(members);
  const TensorName steps = arena().tensor(members[0].name.str() + "_steps");
  std::vector<Tensor> tensors;
  at_position(position, [&] {
    tensors =
        accumulators.empty() ? coupled_scans(steps, members) : folded(steps, members, accumulators);
    element_count(tensors[0].shape);
  });
  if (tensors[0].definition->value.depth() > max_expression_depth) throw too_deep(position);
  return tensors;
}

/// `(A, B)[i<4]: (f32, i32) =`, or likewise for one tensor.
std::vector<Tensor> DeclarationParser::head(Role role, Names& names) {
  std::vector<Tensor> members;
  if (tokens_.accept("(") && !tokens_.at(")")) {
    tokens_.list_until(")", [&] {
      tokens_.require_room(members.size(), max_rank, "members in a tuple");
      members.push_back(new_tensor(role));
    });
  } else {
    members.push_back(new_tensor(role));
  }
  tokens_.expect("[");
  const std::vector<Axis> axes = axes_until("]", names);
  check_size(extents_of(axes), members[0].position);
  for (Tensor& member : members) {
    member.definition = {.axes = axes};
    member.shape = extents_of(axes);
    member.open_shape = open_shape_of(axes);
  }
  tokens_.expect(":");
  if (tokens_.accept("(")) {
    for_each_member(members, ")", [&](Tensor& member) { member.type = data_type(member.name); });
  } else {
    const Type type = data_type(members[0].name);
    for (Tensor& member : members) member.type = type;
  }
  tokens_.expect("=");
  return members;
}

void DeclarationParser::require_whole_bytes(std::span<const Tensor> members,
                                            std::string_view what) const {
  for (const Tensor& member : members) {
    if (!nibbles_.contains(member.name)) continue;
    throw InputError(fmt::format("{} cannot be stored in 4 bits", what), member.position,
                     "give it a `let` of its own");
  }
}

/// Reads a list that has an item for each member, and `close`.
void DeclarationParser::for_each_member(std::span<Tensor> members, std::string_view close,
                                        const std::function<void(Tensor&)>& read) {
  for (Tensor& member : members) {
    if (&member != members.data() && !tokens_.accept(","))
      tokens_.fail(fmt::format("`,` and an item for {}", member.name.str()));
    read(member);
  }
  tokens_.accept(",");
  tokens_.expect(close);
}

Expr DeclarationParser::new_variable(std::string_view what, Type type, Names& names) {
  const bool is_axis = type == Type::Index;
  const Token token = expect_name(tokens_, what);
  const auto reject = [&](std::string_view why) {
    throw InputError(fmt::format("the {} {} {}", is_axis ? "axis" : "accumulator", token.text, why),
                     token.position);
  };
  if (std::ranges::count(names.variables, token.text, &Expr::name) > 0) reject("is declared twice");
  if (sizes_.contains(token.text)) reject("has the name of a size");
  if (is_axis) axis_names_.insert(token.text);
  return names.variables.emplace_back(arena().var(token.text, type));
}

std::vector<Axis> DeclarationParser::axes_until(std::string_view close, Names& names) {
  std::vector<Axis> axes;
  tokens_.list_until(close, [&] {
    tokens_.require_room(axes.size(), max_rank, "axes, for a tensor's rank or a reduction");
    const Expr var = new_variable("an axis, as in `i<8`", Type::Index, names);
    tokens_.expect("<");
    axes.push_back(axis_over(var, length()));
  });
  return axes;
}

/// After `scan(`.
void DeclarationParser::scan(std::span<Tensor> members, const Names& names) {
  const Token token = expect_name(tokens_, "the axis of its steps");
  const Expr step = arena().var(token.text);
  if (std::ranges::count(names.variables, step) == 0) {
    throw InputError(fmt::format("`{}` is not an axis of {}", token.text, members[0].name.str()),
                     token.position);
  }
  tokens_.expect(";");
  for_each_member(members, ")", [&](Tensor& member) {
    member.definition->step = step;
    value_or_reduction(member, names);
  });
}

/// After `fold(`.
std::vector<Accumulator> DeclarationParser::fold(std::span<Tensor> members, Names names) {
  const Names outside = names;
  const Position position = tokens_.peek().position;
  tokens_.require_room(names.variables.size(), max_rank, "axes, with one for the steps of a fold");
  const std::vector<Axis> terms = axes_until(";", names);
  if (terms.empty()) throw InputError("`fold` needs an axis", position);
  std::vector<Accumulator> accumulators;
  for_each_member(members, ";", [&](Tensor& member) {
    const Expr var = new_variable("an accumulator, as in `total = 0`", member.type, names);
    tokens_.expect("=");
    accumulators.push_back({var, value_for(member, outside)});
  });
  for_each_member(members, ")", [&](Tensor& member) {
    member.definition->reduction_axes = terms;
    member.definition->value = value_for(member, names);
  });
  return accumulators;
}

void DeclarationParser::value_or_reduction(Tensor& tensor, Names names) {
  Definition& definition = *tensor.definition;
  const Position position = tokens_.peek().position;
  if (tokens_.at("(", 1)) definition.reducer = reducer_named(tokens_.peek().text);
  if (!definition.reducer) {
    definition.value = value_for(tensor, names);
    return;
  }
  require_whole_bytes({&tensor, 1}, "a reduction");
  tokens_.next();
  tokens_.expect("(");
  definition.reduction_axes = axes_until(";", names);
  check_size(extents_of(definition.reduction_axes), position);
  const bool gives_index = finds_index(*definition.reducer);
  definition.value = elaborate(arena(), parse_syntax(tokens_), environment_of(tensor, names),
                               gives_index ? std::nullopt : std::optional(tensor.type));
  tokens_.accept(",");
  tokens_.expect(")");
  check_reduction(
      definition,
      definition.step ? tokens_.at(",") || tokens_.at(")") : tokens_.at(Token::Kind::Newline),
      position);
  check_declared_type(tensor, gives_index ? Type::I64 : definition.value.type(), position,
                      !gives_index);
}

/// An expression of the tensor's type.
Expr DeclarationParser::value_for(Tensor& tensor, const Names& names) {
  const Position position = tokens_.peek().position;
  const Expr value =
      elaborate(arena(), parse_syntax(tokens_), environment_of(tensor, names), tensor.type);
  check_declared_type(tensor, value.type(), position, /*can_convert=*/true);
  return value;
}

Environment DeclarationParser::environment_of(Tensor& tensor, const Names& names) {
  const auto variable = [&](const Syntax& syntax) {
    if (sizes_.contains(syntax.text)) return sizes_.at(syntax.text);
    const auto found = std::ranges::find(names.variables, syntax.text, &Expr::name);
    if (found != names.variables.end()) return *found;
    throw InputError(fmt::format("`{}` is not an axis of {}", syntax.text, tensor.name.str()),
                     syntax.position,
                     tile_.workload.find(syntax.text) != nullptr
                         ? fmt::format("a tensor is read as {}[...]", syntax.text)
                         : "");
  };
  const auto read = [&](const Syntax& syntax) -> const Tensor& {
    if (const Tensor* earlier = tile_.workload.find(syntax.text)) return *earlier;
    const auto name_of = [](const Tensor& t) { return std::string_view(t.name.str()); };
    const auto member = std::ranges::find(names.members, syntax.text, name_of);
    if (member != names.members.end() && tensor.definition->step) return *member;
    throw InputError(member != names.members.end()
                         ? fmt::format("{} reads itself, which only a `scan` may", syntax.text)
                         : fmt::format("no tensor {} is declared above this", syntax.text),
                     syntax.position, did_you_mean(syntax.text, tile_.workload.tensors, name_of));
  };
  return {.variable = variable,
          .tensor = read,
          .element = std::bind_front(&DeclarationParser::element_of, this),
          .positions = &tensor.positions};
}

}  // namespace tilesmith
