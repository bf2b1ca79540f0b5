#include "oracle/equivalence/restate.h"

#include <algorithm>
#include <map>

#include "ir/build.h"
#include "ir/traverse.h"
#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

/// A chain of stencils would otherwise double with each link.
constexpr int most_inlined_loads = 8;

void transform_values(Workload& workload, const std::function<Expr(Expr)>& change) {
  for (Tensor& tensor : workload.tensors) {
    if (tensor.definition) tensor.definition->value = transform(tensor.definition->value, change);
  }
}

Expr without_round_trip(Expr e) {
  const bool comes_back = e.op() == Op::Cast && e[0].op() == Op::Cast &&
                          e[0][0].type() == e.type() && is_float(e.type()) &&
                          is_float(e[0].type()) && size_of(e[0].type()) > size_of(e.type());
  return comes_back ? e[0][0] : e;
}

/// Turns `P[i] + Q[i]`, where both are sums, into a sum of two terms. Returns whether it did.
bool join_reductions(Definition& definition, const Workload& workload) {
  constexpr auto reducers = std::to_array<std::pair<Op, Reducer>>({{Op::Add, Reducer::Sum},
                                                                   {Op::Mul, Reducer::Prod},
                                                                   {Op::Max, Reducer::Maximum},
                                                                   {Op::Min, Reducer::Minimum}});
  const auto* found =
      std::ranges::find(reducers, definition.value.op(), &std::pair<Op, Reducer>::first);
  if (definition.reducer || definition.step || found == reducers.end() ||
      is_half(definition.value.type()))
    return false;
  const auto is_part = [&](Expr e) {
    if (e.op() != Op::Load) return false;
    const std::optional<Definition>& source = workload[e.tensor()].definition;
    return source && source->reducer == found->second;
  };
  std::vector<Expr> terms = {definition.value};
  for (size_t i = 0; i < terms.size();) {
    const Expr term = terms[i];
    if (term.op() != found->first || terms.size() > 64) {
      ++i;
      continue;
    }
    terms[i] = term[0];
    terms.push_back(term[1]);
  }
  if (!std::ranges::all_of(terms, is_part)) return false;
  const Expr part = definition.value.arena().var("the part");
  Expr value = terms.back();
  for (int64_t i = 0; i + 1 < std::ssize(terms); ++i) value = select(eq(part, i), terms[i], value);
  definition = {definition.axes, found->second, {{part, std::ssize(terms)}}, value};
  return true;
}

/// `exp(power * factor)`, where the factor may be absent.
Expr exponential(Expr power, Expr factor, int depth) {
  const auto of = [&](Expr part, Expr by) { return exponential(part, by, depth + 1); };
  constexpr int deepest = 6;
  if (depth < deepest) {
    if (power.op() == Op::Add) return of(power[0], factor) * of(power[1], factor);
    if (power.op() == Op::Sub) return binary(Op::Div, of(power[0], factor), of(power[1], factor));
    if (power.op() == Op::Neg)
      return binary(Op::Div, power.arena().number(power.type(), 1), of(power[0], factor));
    const bool is_scaled = power.op() == Op::Mul || power.op() == Op::Div;
    if (is_scaled && power[1].is_const())
      return of(
          power[0],
          binary(power.op(), factor ? factor : power.arena().number(power.type(), 1), power[1]));
    if (power.op() == Op::Mul && power[0].is_const()) return of(power[1] * power[0], factor);
  }
  return make(Op::Exp, {factor ? power * factor : power});
}

std::map<std::string, uint64_t> hashes_of_outputs(const Workload& workload, uint64_t seed) {
  std::map<TensorName, uint64_t> hashes;
  std::map<std::string, uint64_t> outputs;
  for (const Tensor& tensor : workload.tensors) {
    uint64_t hash = mix_text(seed, to_string(tensor.type, tensor.shape));
    if (const auto& definition = tensor.definition) {
      Arena arena;
      const Definition own = copied(*definition, arena, [&](TensorName name) {
        return arena.tensor(name == tensor.name ? "itself" : std::to_string(hashes.at(name)));
      });
      hash = mix(mix(hash, own.value.hash()), own.reducer ? 1 + static_cast<int>(*own.reducer) : 0);
      for (const auto* axes : {&own.axes, &own.reduction_axes}) {
        for (const Axis& axis : *axes) hash = mix(mix(hash, axis.var.hash()), axis.extent);
      }
    } else if (tensor.role == Role::Const && tensor.values) {
      const std::span<const std::byte> bytes = tensor.values->bytes();
      hash = mix(hash, std::hash<std::string_view>()(
                           {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    } else {
      hash = mix_text(hash, tensor.name.str());
    }
    hashes.emplace(tensor.name, hash);
    if (tensor.role == Role::Output) outputs.emplace(tensor.name.str(), hash);
  }
  return outputs;
}

}  // namespace

Workload with_inlined(Workload workload, const std::function<bool(const Tensor&)>& is_wanted) {
  std::map<TensorName, const Definition*> inlined;
  for (Tensor& tensor : workload.tensors) {
    if (!tensor.definition) continue;
    tensor.definition->value = transform(tensor.definition->value, [&](Expr e) {
      if (e.op() != Op::Load || !inlined.contains(e.tensor())) return e;
      const Definition& source = *inlined.at(e.tensor());
      Substitution at;
      for (size_t i = 0; i < source.axes.size(); ++i) at.emplace(source.axes[i].var, e[i]);
      return substitute(source.value, at);
    });
    if (tensor.role == Role::Let && !tensor.definition->reducer && !tensor.definition->step &&
        is_wanted(tensor))
      inlined.emplace(tensor.name, &*tensor.definition);
  }
  return workload;
}

std::optional<Workload> with_joined_reductions(Workload workload) {
  bool has_any = false;
  for (Tensor& tensor : workload.tensors) {
    if (tensor.definition && join_reductions(*tensor.definition, workload)) has_any = true;
  }
  return has_any ? std::optional(std::move(workload)) : std::nullopt;
}

Workload in_normal_form(Workload workload) {
  workload = with_inlined(std::move(workload), [](const Tensor& let) {
    constexpr uint32_t deepest = 64;
    return let.definition->value.depth() <= deepest &&
           loads_in(let.definition->value).size() <= most_inlined_loads;
  });
  transform_values(workload, without_round_trip);
  return workload;
}

Workload with_split_exponentials(Workload workload) {
  transform_values(workload,
                   [](Expr e) { return e.op() == Op::Exp ? exponential(e[0], {}, 0) : e; });
  return workload;
}

Definition copied(const Definition& definition, Arena& arena,
                  const std::function<TensorName(TensorName)>& renamed) {
  std::unordered_map<Expr, Expr> copies;
  for_each_node(definition.value, [&](Expr e) {
    std::vector<Expr> operands;
    for (const Expr operand : e.operands()) operands.push_back(copies.at(operand));
    Expr& copy = copies[e];
    switch (e.op()) {
      case Op::Const:
        copy = is_float(e.type()) ? arena.floating(e.type(), e.float_value())
                                  : arena.integer(e.type(), e.int_value());
        break;
      case Op::Var: copy = arena.var(e.name(), e.type()); break;
      case Op::Load: copy = arena.load(renamed(e.tensor()), e.type(), operands); break;
      case Op::Cast: copy = cast(e.type(), operands[0]); break;
      default: copy = make(e.op(), operands);
    }
  });
  Definition result = {definition.axes, definition.reducer, definition.reduction_axes,
                       copies.at(definition.value)};
  if (definition.step) result.step = arena.var(definition.step.name());
  for (auto* axes : {&result.axes, &result.reduction_axes}) {
    for (Axis& axis : *axes) axis.var = arena.var(axis.var.name());
  }
  return result;
}

bool are_written_alike(const Workload& a, const Workload& b, uint64_t seed) {
  return hashes_of_outputs(a, seed) == hashes_of_outputs(b, seed);
}

}  // namespace tilesmith::oracle
