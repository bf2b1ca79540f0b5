#include "ir/workload.h"

#include <algorithm>
#include <cmath>

#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

constexpr std::array<std::string_view, 6> reducer_names = {"sum",     "prod",   "maximum",
                                                           "minimum", "argmax", "argmin"};

}  // namespace

std::string_view to_string(Reducer reducer) {
  return reducer_names[static_cast<size_t>(reducer)];
}

std::optional<Reducer> reducer_named(std::string_view name) {
  const auto* found = std::ranges::find(reducer_names, name);
  if (found == reducer_names.end()) return std::nullopt;
  return static_cast<Reducer>(found - reducer_names.begin());
}

Expr identity_of(Arena& arena, Reducer reducer, Type type) {
  if (reducer <= Reducer::Prod) return arena.number(type, reducer == Reducer::Sum ? 0 : 1);
  const bool maximizes = reducer == Reducer::Maximum || reducer == Reducer::ArgMax;
  if (!is_float(type)) return arena.integer(type, maximizes ? lowest(type) : highest(type));
  return arena.floating(type, maximizes ? -HUGE_VAL : HUGE_VAL);
}

Expr combine(Reducer reducer, Expr a, Expr b) {
  constexpr std::array ops = {Op::Add, Op::Mul, Op::Max, Op::Min, Op::Max, Op::Min};
  return make(ops[static_cast<size_t>(reducer)], {a, b});
}

Type accumulator_type(Reducer reducer, Type terms) {
  return reducer <= Reducer::Prod && is_half(terms) ? Type::F32 : terms;
}

Expr widened_term(Reducer reducer, Expr term) {
  const Type type = accumulator_type(reducer, term.type());
  if (type == term.type()) return term;
  if (term.is_const()) return term.arena().floating(type, term.float_value());
  if (term.op() == Op::Select && term[2].is_const())
    return make(Op::Select,
                {term[0], widened_term(reducer, term[1]), widened_term(reducer, term[2])});
  if (term.op() == Op::Mul && reducer == Reducer::Sum)
    return make(Op::Mul, {cast(type, term[0]), cast(type, term[1])});
  return cast(type, term);
}

std::string_view to_string(Role role) {
  constexpr std::array names = {"input", "const", "let", "output"};
  return names[static_cast<size_t>(role)];
}

Tensor define(TensorName name, Role role, Definition definition) {
  const bool gives_index = definition.reducer && finds_index(*definition.reducer);
  return {.name = name,
          .role = role,
          .type = gives_index ? Type::I64 : definition.value.type(),
          .shape = extents_of(definition.axes),
          .open_shape = open_shape_of(definition.axes),
          .definition = std::move(definition)};
}

size_t step_axis(const Definition& scan) {
  return std::ranges::find(scan.axes, scan.step, &Axis::var) - scan.axes.begin();
}

bool is_carried(TensorName name, const Definition& definition, size_t axis) {
  return definition.step && std::ranges::any_of(loads_in(definition.value), [&](Expr load) {
           return load.tensor() == name && load[axis] != definition.axes[axis].var;
         });
}

const Tensor* Workload::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(tensors, [&](const Tensor& t) { return t.name.str() == name; });
  return found == tensors.end() ? nullptr : &*found;
}

const Tensor& Workload::operator[](TensorName name) const {
  const auto found = std::ranges::find(tensors, name, &Tensor::name);
  if (found == tensors.end()) internal_error("the workload has no tensor " + name.str());
  return *found;
}

std::vector<Expr> variables_of(std::span<const Axis> axes) {
  std::vector<Expr> variables(axes.size());
  std::ranges::transform(axes, variables.begin(), &Axis::var);
  return variables;
}

Shape extents_of(std::span<const Axis> axes) {
  Shape extents(axes.size());
  std::ranges::transform(axes, extents.begin(), &Axis::extent);
  return extents;
}

OpenShape open_shape_of(std::span<const Axis> axes) {
  if (std::ranges::none_of(axes, [](const Axis& axis) { return bool(axis.open); })) return {};
  OpenShape lengths(axes.size());
  std::ranges::transform(axes, lengths.begin(), &Axis::length);
  return lengths;
}

double work_of(const Definition& definition) {
  return static_cast<double>(element_count(extents_of(definition.axes))) *
         static_cast<double>(element_count(extents_of(definition.reduction_axes)));
}

Workload without_values(Workload workload) {
  for (Tensor& tensor : workload.tensors) tensor.values.reset();
  return workload;
}

}  // namespace tilesmith
