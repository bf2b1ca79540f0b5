#include "onnx/shapes/symbolic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

using Known = std::optional<Dyadic>;

/// Real shapes take a few dozen steps, and reduce a list or two.
constexpr int max_inlined_depth = 512;
constexpr int64_t max_unrolled_terms = 64;

Known dyadic_of(double number) {
  if (!std::isfinite(number)) return std::nullopt;
  if (number == 0) return Dyadic();
  int exponent = 0;
  const auto digits = static_cast<int64_t>(std::ldexp(std::frexp(number, &exponent), 53));
  const int zeros = std::countr_zero(static_cast<uint64_t>(digits));
  return Dyadic{digits >> zeros, exponent - 53 + zeros};
}

Known dyadic_of(Type integer, int64_t carried) {
  return integer == Type::U64 && carried < 0 ? Known() : Dyadic{carried};
}

Extent power_of_two(int exponent) {
  Extent power = 1;
  while (exponent-- > 0) power = power * 2;
  return power;
}

/// In units of `2^shift`, rounded down.
Extent in_units(const Dyadic& x, int shift) {
  return x.whole * power_of_two(x.shift - shift) / power_of_two(shift - x.shift);
}

Dyadic negated(const Dyadic& x) {
  return {-x.whole, x.shift};
}

Known truncated_quotient(const Extent& a, const Extent& b) {
  if (b.least() < 1) return std::nullopt;
  return Dyadic{(max(a, 0) / b) - (max(-a, 0) / b)};
}

bool is_exact_in(Type type, const Dyadic& x) {
  const int64_t least = x.whole.least();
  const int64_t most = x.whole.most();
  if (!is_float(type)) return least >= lowest(type) && (type == Type::U64 || most <= highest(type));
  // Far from where the type's exponent ends.
  const int64_t limit = int64_t{1} << precision(type);
  return least >= -limit && most <= limit &&
         (is_half(type) ? x.shift == 0 : std::abs(x.shift) < 64);
}

/// 1 or 0, if one of the two is certain.
Known decided(bool is_true, bool is_false) {
  return is_true || is_false ? Known(Dyadic{is_true ? 1 : 0}) : std::nullopt;
}

Known unary_result(Expr e, const Dyadic& x) {
  switch (e.op()) {
    case Op::Neg: return negated(x);
    case Op::Abs: return Dyadic{max(x.whole, -x.whole), x.shift};
    case Op::Not: return Dyadic{1 - x.whole};
    case Op::Floor: return x.shift >= 0 ? x : Dyadic{in_units(x, 0)};
    case Op::Ceil: return x.shift >= 0 ? x : Dyadic{-in_units(negated(x), 0)};
    case Op::Cast:
      if (e.type() == Type::Bool)
        return decided(x.whole.least() > 0 || x.whole.most() < 0, x.whole == 0);
      if (is_float(e.type())) return x;
      return x.shift >= 0 ? Dyadic{in_units(x, 0)}
                          : truncated_quotient(x.whole, power_of_two(-x.shift));
    default: return std::nullopt;
  }
}

Known binary_result(Op op, const Dyadic& x, const Dyadic& y) {
  if (op == Op::Mul) return Dyadic{x.whole * y.whole, x.shift + y.shift};
  if (op == Op::Div) {
    const Extent whole = x.whole / y.whole;
    if (y.whole.least() < 1 || whole * y.whole != x.whole) return std::nullopt;
    return Dyadic{whole, x.shift - y.shift};
  }
  const int shift = std::min(x.shift, y.shift);
  const Extent a = in_units(x, shift);
  const Extent b = in_units(y, shift);
  const auto is_below = [](const Extent& low, const Extent& high) {
    return low.most() < high.least() || (low.is_open() && is_at_most(low + 1, high));
  };
  switch (op) {
    case Op::Add: return Dyadic{a + b, shift};
    case Op::Sub: return Dyadic{a - b, shift};
    case Op::And:
    case Op::Min: return Dyadic{min(a, b), shift};
    case Op::Or:
    case Op::Max: return Dyadic{max(a, b), shift};
    case Op::FloorDiv: return b.least() < 1 ? Known() : Dyadic{a / b};
    case Op::FloorMod: return b.least() < 1 ? Known() : Dyadic{a % b};
    case Op::TruncDiv: return truncated_quotient(a, b);
    case Op::TruncMod: return b.least() < 1 || a.least() < 0 ? Known() : Dyadic{a % b};
    case Op::Lt: return decided(is_below(a, b), is_at_most(b, a));
    case Op::Le: return decided(is_at_most(a, b), is_below(b, a));
    case Op::Gt: return decided(is_below(b, a), is_at_most(a, b));
    case Op::Ge: return decided(is_at_most(b, a), is_below(a, b));
    case Op::Eq: return decided(a == b, is_below(a, b) || is_below(b, a));
    case Op::Ne: return decided(is_below(a, b) || is_below(b, a), a == b);
    default: return std::nullopt;
  }
}

/// A reduction's value with its terms written out. Null if they are many.
Expr unrolled(const Definition& definition) {
  if (definition.step) return {};
  if (!definition.reducer) return definition.value;
  if (finds_index(*definition.reducer) || !open_shape_of(definition.reduction_axes).empty() ||
      element_count(extents_of(definition.reduction_axes)) > max_unrolled_terms)
    return {};
  Expr value = definition.value;
  Arena& arena = value.arena();
  for (const Axis& axis : definition.reduction_axes) {
    Expr total = identity_of(arena, *definition.reducer, value.type());
    for (int64_t step = 0; step < axis.extent; ++step) {
      const Expr term = substitute(value, {{axis.var, arena.index(step)}});
      total = step == 0 ? term : combine(*definition.reducer, total, term);
    }
    value = total;
  }
  return value;
}

}  // namespace

std::optional<Dyadic> SymbolicValues::of(Expr e) {
  if (const auto found = known_.find(e); found != known_.end()) return found->second;
  if (depth_ == max_inlined_depth) return std::nullopt;
  Known value;
  ++depth_;
  try {
    value = follow(e);
  } catch (const InputError&) {
    value.reset();  // It leaves 64 bits.
  }
  --depth_;
  return known_[e] = value && is_exact_in(e.type(), *value) ? value : std::nullopt;
}

std::optional<Extent> SymbolicValues::extent_of(Expr e) {
  const Known known = of(e);
  return known && known->shift == 0 ? std::optional(known->whole) : std::nullopt;
}

Expr SymbolicValues::with_originals(Expr e) {
  return transform(e, [&](Expr original) {
    for (Expr next = original; next;) {
      if (next.op() == Op::Load) {
        next = element(original = next);
      } else {
        const Known condition = next.op() == Op::Select ? of(next[0]) : std::nullopt;
        next = condition ? next[condition->whole == 0 ? 2 : 1] : Expr();
      }
    }
    return original;
  });
}

std::optional<std::pair<Extent, Extent>> SymbolicValues::equality_in(Expr condition) {
  while (condition && condition.op() == Op::Load) condition = element(condition);
  if (!condition || condition.op() != Op::Eq) return std::nullopt;
  const std::optional<Extent> left = extent_of(condition[0]);
  const std::optional<Extent> right = extent_of(condition[1]);
  return left && right ? std::optional(std::pair(*left, *right)) : std::nullopt;
}

std::optional<Dyadic> SymbolicValues::follow(Expr e) {
  if (e.is_const())
    return is_float(e.type()) ? dyadic_of(e.float_value()) : dyadic_of(e.type(), e.int_value());
  if (e.op() == Op::Size) return Dyadic{Extent(sizes_, e)};
  if (e.op() == Op::Load) {
    const Expr value = element(e);
    return value ? of(value) : std::nullopt;
  }
  const Known first = of(e[0]);
  if (!first) return std::nullopt;
  if (e.op() == Op::Select) return of(e[first->whole == 0 ? 2 : 1]);
  if (e.operands().size() > 2) return std::nullopt;
  if (e.operands().size() == 1) return unary_result(e, *first);
  const Known second = of(e[1]);
  return second ? binary_result(e.op(), *first, *second) : std::nullopt;
}

Expr SymbolicValues::element(Expr load) {
  Arena& arena = load.arena();
  const Tensor& tensor = tensor_named_(load.tensor());
  int64_t offset = 0;
  Substitution axes;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const std::optional<Extent> index = extent_of(load[axis]);
    if (!index || index->least() < 0 || index->most() >= tensor.shape[axis]) return {};
    if (tensor.definition) {
      axes.emplace(tensor.definition->axes[axis].var, index->length(arena));
    } else if (index->is_open()) {
      return {};
    } else {
      offset = (offset * tensor.shape[axis]) + index->fixed();
    }
  }
  if (tensor.values) {
    return is_float(tensor.type) ? arena.floating(tensor.type, tensor.values->float_at(offset))
                                 : arena.integer(tensor.type, tensor.values->int_at(offset));
  }
  const Expr value = tensor.definition ? unrolled(*tensor.definition) : Expr();
  return value ? substitute(value, axes) : value;
}

}  // namespace tilesmith
