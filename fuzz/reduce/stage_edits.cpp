#include <ranges>
#include <set>
#include <utility>

#include "fuzz/reduce/edits.h"
#include "fuzz/step_words.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

/// `tile` without the tensors that no output needs, and without the steps that name them.
Case pruned(Case tile) {
  std::set<TensorName> needed;
  std::vector<std::string> gone;
  for (const Tensor& tensor : std::views::reverse(tile.workload.tensors)) {
    if (tensor.role == Role::Output) needed.insert(tensor.name);
    if (!needed.contains(tensor.name)) {
      gone.push_back(tensor.name.str());
    } else if (tensor.definition) {
      for (const Expr load : loads_in(tensor.definition->value)) needed.insert(load.tensor());
    }
  }
  std::erase_if(tile.workload.tensors, [&](const Tensor& t) { return !needed.contains(t.name); });
  if (tile.trace) tile.trace = without_users(*tile.trace, gone);
  return tile;
}

/// `tile` with another value for a stage. If that has another type, its readers cast it back.
Case with_value(Case tile, size_t index, Expr value) {
  // Dead code that has come this far is likely to be what the fault needs.
  const bool has_dead_code = pruned(tile).workload.tensors.size() < tile.workload.tensors.size();
  Tensor& tensor = tile.workload.tensors[index];
  tensor.definition->value = value;
  const Type type = define(tensor.name, tensor.role, *tensor.definition).type;
  if (std::exchange(tensor.type, type) != type) {
    transform_definitions(tile.workload, [&](Expr e) {
      if (e.op() != Op::Load || e.tensor() != tensor.name) return e;
      return cast(e.type(), tensor.at(e.arena(), e.operands()));
    });
  }
  return has_dead_code ? tile : pruned(std::move(tile));
}

Case with_only_output(Case tile, size_t index) {
  for (Tensor& tensor : tile.workload.tensors) {
    if (tensor.role == Role::Output) tensor.role = Role::Let;
  }
  tile.workload.tensors[index].role = Role::Output;
  return pruned(std::move(tile));
}

Case as_input(Case tile, size_t index, bool keep_steps) {
  Tensor& tensor = tile.workload.tensors[index];
  tensor.role = Role::Input;
  tensor.definition.reset();
  if (tile.trace && !keep_steps) tile.trace = without_users(*tile.trace, {tensor.name.str()});
  return pruned(std::move(tile));
}

/// `tile` with the definition of a stage, which is no reduction, written into its readers.
Case inlined(Case tile, size_t index) {
  const Tensor tensor = tile.workload.tensors[index];
  transform_definitions(tile.workload, [&](Expr e) {
    if (e.op() != Op::Load || e.tensor() != tensor.name) return e;
    Substitution indices;
    for (size_t d = 0; d < e.operands().size(); ++d) indices[tensor.definition->axes[d].var] = e[d];
    return substitute(tensor.definition->value, indices);
  });
  tile.workload.tensors[index].role = Role::Let;
  return pruned(std::move(tile));
}

/// `tile` with the steps that name one stage turned on another, so that the first can go.
Case retargeted(Case tile, const Tensor& from, const Tensor& to) {
  for (Step& step : *tile.trace) {
    for_each_word(step, [&](std::string& text) {
      if (text == from.name.str()) text = to.name.str();
    });
  }
  return tile;
}

std::vector<Expr> simpler(Expr e) {
  Arena& arena = e.arena();
  std::vector<Expr> options;
  if (!e.is_const()) {
    for (const Expr operand : e.operands()) {
      if (operand.type() == e.type()) options.push_back(operand);
      if (operand.type() != e.type() && e.op() != Op::Cast)
        options.push_back(cast(e.type(), operand));
      if (e.op() == Op::Cast && operand.op() == Op::Cast) {
        options.push_back(as_type(e.type(), operand[0]));
      }
    }
  }
  options.push_back(arena.number(e.type(), 0));
  options.push_back(arena.number(e.type(), 1));
  if (is_signed(e.type())) options.push_back(arena.number(e.type(), -1));
  if (e.is_const() && is_integer(e.type()) && !e.is(0)) {
    const int64_t n = e.int_value();
    for (const int64_t m : {n < 0 ? int64_t{-1} : 2, n / 2, n < 0 ? n + 1 : n - 1}) {
      options.push_back(arena.integer(e.type(), m));
    }
  }
  return options;
}

Case retyped(Case tile, Type from, Type to) {
  for (Tensor& tensor : tile.workload.tensors) {
    if (tensor.type == from) tensor.values.reset();
    if (tensor.type == from) tensor.type = to;
  }
  transform_definitions(tile.workload, [&](Expr e) {
    if (e.type() != from) return e;
    if (e.op() == Op::Cast) return as_type(to, e[0]);
    if (e.op() == Op::Load) return e.arena().load(e.tensor(), to, e.operands());
    return is_float(to) ? e.arena().floating(to, e.float_value())
                        : e.arena().integer(to, e.int_value());
  });
  return tile;
}

}  // namespace

void transform_definitions(Workload& workload, const std::function<Expr(Expr)>& change) {
  for (Tensor& tensor : workload.tensors) {
    if (tensor.definition) tensor.definition->value = transform(tensor.definition->value, change);
  }
}

std::vector<Case> drop_stages(const Case& tile) {
  const std::vector<Tensor>& tensors = tile.workload.tensors;
  std::vector<Case> edits;
  for (size_t index = 0; index < tensors.size(); ++index) {
    if (tensors[index].definition) edits.push_back(with_only_output(tile, index));
  }
  for (size_t index = tensors.size(); index-- > 0;) {
    const Tensor& tensor = tensors[index];
    // This keeps what `pruned` would take, for faults that need dead code.
    std::vector<Tensor>& rest = edits.emplace_back(tile).workload.tensors;
    rest.erase(rest.begin() + static_cast<ptrdiff_t>(index));
    if (!tensor.definition) continue;
    edits.push_back(as_input(tile, index, false));
    edits.push_back(as_input(tile, index, true));
    if (tensor.definition->reducer || tensor.definition->step) continue;
    edits.push_back(inlined(tile, index));
    if (!tile.trace) continue;
    for (const Expr load : loads_in(tensor.definition->value)) {
      edits.push_back(inlined(retargeted(tile, tensor, tile.workload[load.tensor()]), index));
    }
  }
  return edits;
}

std::vector<Case> shrink_expressions(const Case& tile) {
  std::vector<Case> edits;
  for (size_t index = 0; index < tile.workload.tensors.size(); ++index) {
    const auto& definition = tile.workload.tensors[index].definition;
    if (!definition) continue;
    const Expr value = definition->value;
    std::vector<Expr> nodes;
    for_each_node(value, [&](Expr e) { nodes.push_back(e); });
    for (const Expr node : std::views::reverse(nodes)) {
      if (node != value && !node.operands().empty() && node.type() != Type::Bool) {
        edits.push_back(
            with_value(tile, index, node.type() == Type::Index ? cast(Type::I64, node) : node));
      }
      for (const Expr option : simpler(node)) {
        if (option == node) continue;
        edits.push_back(with_value(tile, index, substitute(value, {{node, option}})));
      }
    }
  }
  return edits;
}

std::vector<Case> simplify_declarations(const Case& tile) {
  std::vector<Case> edits;
  std::set<Type> types;
  for (size_t index = 0; index < tile.workload.tensors.size(); ++index) {
    const Tensor& tensor = tile.workload.tensors[index];
    const auto edit = [&]() -> Tensor& { return edits.emplace_back(tile).workload.tensors[index]; };
    if (tensor.role == Role::Const) edit().role = Role::Input;
    if (tensor.role == Role::Output) edit().role = Role::Let;
    if (!tensor.definition) continue;
    if (tensor.definition->reducer && !finds_index(*tensor.definition->reducer)) {
      edit().definition->reducer = Reducer::Sum;
    }
    if (tensor.definition->step) edit().definition->step = {};
    for_each_node(tensor.definition->value, [&](Expr e) { types.insert(e.type()); });
  }
  for (const Type type : types) {
    const Type plain = is_float(type) ? Type::F32 : Type::I32;
    if (type != plain && type != Type::Bool && type != Type::Index) {
      edits.push_back(retyped(tile, type, plain));
    }
  }
  return edits;
}

}  // namespace tilesmith::fuzz
