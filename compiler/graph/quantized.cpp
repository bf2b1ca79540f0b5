#include "graph/quantized.h"

#include <algorithm>
#include <ranges>

#include "graph/dependencies.h"
#include "ir/build.h"

namespace tilesmith {
namespace {

/// The definition of the let that `e` loads, unless that is a reduction or a scan.
const Definition* formula_behind(Expr e, const TensorTable& known) {
  const auto found = e.op() == Op::Load ? known.find(e.tensor()) : known.end();
  if (found == known.end() || found->second->role != Role::Let) return nullptr;
  const Definition& definition = *found->second->definition;
  return definition.reducer || definition.step ? nullptr : &definition;
}

/// The load in `i32(Bytes[...])`, or null.
Expr widened_byte(Expr e) {
  const bool widens = e.op() == Op::Cast && e.type() == Type::I32 && e[0].op() == Op::Load;
  return widens && (e[0].type() == Type::U8 || e[0].type() == Type::I8) ? e[0] : Expr();
}

}  // namespace

std::optional<Quantized> quantized_in(Expr value, const TensorTable& known) {
  if (value.type() != Type::F32 && value.type() != Type::I32) return std::nullopt;
  while (const Definition* formula = formula_behind(value, known))
    value = value_at(*formula, value);
  std::optional<Quantized> found;
  if (value.op() == Op::Select && !value[0].reads_memory() &&
      value[2] == value.arena().number(value.type(), 0)) {
    found = quantized_in(value[1], known);
    if (found) found->inside = found->inside ? both(value[0], found->inside) : value[0];
  } else if (value.op() == Op::Mul && value.type() == Type::F32 && value[0].op() == Op::Cast &&
             value[0][0].type() == Type::I32) {
    found = quantized_in(value[0][0], known);
    if (found) found->scale = value[1];
  } else if (value.op() == Op::Sub) {
    const Expr bytes = widened_byte(value[0]);
    const Expr zero = widened_byte(value[1]);
    if (bytes && zero && bytes.type() == zero.type()) found = {.bytes = bytes, .zero = zero};
  } else if (const Expr bytes = widened_byte(value)) {
    found = {.bytes = bytes};
  }
  return found;
}

bool is_always(Expr load, int64_t value, const TensorTable& known) {
  while (const Definition* formula = formula_behind(load, known)) load = formula->value;
  if (load.op() != Op::Load) return load.is(value);
  const Tensor& tensor = *known.at(load.tensor());
  return tensor.role == Role::Const && tensor.values &&
         std::ranges::all_of(std::views::iota(int64_t{0}, tensor.values->size()),
                             [&](int64_t i) { return tensor.values->int_at(i) == value; });
}

}  // namespace tilesmith
