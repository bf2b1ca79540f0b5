// Operators that write where data says. Their indices are checked like a gather's. Without a
// reduction, the last update of an element wins:
//
// let Last[i<9]: u32 = maximum(r<4; select(i64(i) == Places[r], u32(r + 1), 0))
// output Y[i<9]: f32 = select(Last[i] > 0, Updates[min(index(Last[i] - 1), 3)], X[i])

#include <fmt/format.h>

#include <utility>

#include "onnx/operators.h"
#include "onnx/operators/gather.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// Lists of updates, each of which goes to one place along an axis of the targets.
struct Updates {
  Extents targets;
  size_t axis;
  /// Shaped like the first axes of the targets, but with the lists along `axis`. Where the targets
  /// have more axes, an update is a whole slice.
  Value places;
  /// What the update at `r` in its list has for the target `i`.
  std::function<Expr(Indices i, Expr r)> element;

  const Extent& count() const { return places.shape[axis]; }
};

/// The result for the target `i`, which holds `old`.
using Merge = std::function<Expr(Indices i, Expr old)>;

/// For each of the first `rank` axes of the targets, the reduction of the updates that hit it.
Value over_hits(NodeContext& node, const Updates& updates, size_t rank, Reducer reducer,
                const std::function<Expr(Indices, Expr)>& term) {
  const Extents shape = slice_of(updates.targets, 0, rank);
  return node.reduce(shape, reducer, {updates.count()}, [&](Indices i, Indices r) {
    const Expr place =
        updates.places[with_index(i.first(updates.places.rank()), updates.axis, r[0])];
    const Expr value = term(i, r[0]);
    return select(eq(cast(Type::I64, i[updates.axis]), place), value,
                  identity_of(node.arena(), reducer, value.type()));
  });
}

/// Updates are numbered from 1, so that 0 stands for none.
Merge last_update(NodeContext& node, const Updates& updates) {
  const Type type = updates.count().most() <= UINT32_MAX ? Type::U32 : Type::U64;
  const Value last = over_hits(node, updates, updates.places.rank(), Reducer::Maximum,
                               [&](Indices, Expr r) { return cast(type, r + 1); });
  return [=](Indices i, Expr old) {
    const Expr number = last[i.first(last.rank())];
    return select(gt(number, 0), updates.element(i, clamped_index(number - 1, updates.count())),
                  old);
  };
}

/// Floats are added in f64, which needs no blocks to stay accurate.
Merge reduced_updates(NodeContext& node, const Updates& updates, Type type, Reducer reducer) {
  const bool is_arithmetic = reducer == Reducer::Sum || reducer == Reducer::Prod;
  if (is_arithmetic && type == Type::Bool)
    reducer = reducer == Reducer::Sum ? Reducer::Maximum : Reducer::Minimum;
  const Type wide = is_arithmetic && is_float(type) ? Type::F64 : type;
  const Value all =
      over_hits(node, updates, updates.targets.size(), reducer,
                [&](Indices i, Expr r) { return as_type(wide, updates.element(i, r)); });
  return [=](Indices i, Expr old) {
    return as_type(type, combine(reducer, as_type(wide, old), all[i]));
  };
}

/// Each term is divided before it is added, so that no sum overflows. The remainders of integers
/// are added apart, which makes their mean exact.
Merge mean_of_updates(NodeContext& node, const Updates& updates, Type type) {
  if (type == Type::Bool) throw InputError("bools have no mean");
  const Type wide = is_float(type) ? Type::F64 : type == Type::U64 ? type : Type::I64;
  const Value hits = over_hits(node, updates, updates.places.rank(), Reducer::Sum,
                               [&](Indices, Expr) { return node.arena().number(wide, 1); });
  const auto share = [=](Op op, Indices i, Expr term) {
    return binary(op, as_type(wide, term), hits[i.first(hits.rank())] + 1);
  };
  const auto total = [&](Op op) -> Merge {
    const Value sums =
        over_hits(node, updates, updates.targets.size(), Reducer::Sum,
                  [&](Indices i, Expr r) { return share(op, i, updates.element(i, r)); });
    return [=](Indices i, Expr old) { return sums[i] + share(op, i, old); };
  };
  const Merge quotients = total(is_float(type) ? Op::Div : Op::FloorDiv);
  const Merge remainders = is_float(type) ? Merge() : total(Op::FloorMod);
  return [=](Indices i, Expr old) {
    const Expr mean = quotients(i, old);
    return as_type(type, remainders ? mean + share(Op::FloorDiv, i, remainders(i, old)) : mean);
  };
}

Merge merge_of(NodeContext& node, const Updates& updates, Type type) {
  const std::string_view reduction =
      node.opset() < 16 || node.op() == "Scatter"
          ? "none"
          : node.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (element_count(updates.places.shape) == 0 || element_count(updates.targets) == 0)
    return [](Indices, Expr old) { return old; };
  if (reduction == "none") return last_update(node, updates);
  if (reduction == "mean") return mean_of_updates(node, updates, type);
  const Reducer reducer = reduction == "add"   ? Reducer::Sum
                          : reduction == "mul" ? Reducer::Prod
                          : reduction == "max" ? Reducer::Maximum
                                               : Reducer::Minimum;
  return reduced_updates(node, updates, type, reducer);
}

/// As an i64 that counts from the start.
Expr place_of(Expr pick, const Extent& extent) {
  const Expr place = as_type(Type::I64, pick);
  return select(lt(place, 0), place + extent, place);
}

InputError stray_indices(const Value& x, const Value& picks) {
  return InputError(fmt::format("the indices {} do not fit {}", to_string(picks), to_string(x)));
}

Outputs scatter_elements(NodeContext& node) {
  const Value x = node.input(0);
  const Value picks = node.input(1, Domain::Integer);
  const Value given = node.input_like(2, 0);
  const size_t axis = axis_in(node.integer("axis", 0), x.rank());
  if (picks.rank() != x.rank()) throw stray_indices(x, picks);
  for (size_t other = 0; other < x.rank(); ++other) {
    if (other != axis && !ensure_at_most(picks.shape[other], x.shape[other]))
      throw stray_indices(x, picks);
  }
  require_shape(given, "updates", picks.shape);
  check_picks(node, picks, {x.shape[axis]});

  Extents targets = picks.shape;
  targets[axis] = x.shape[axis];
  const Updates updates = {
      .targets = targets,
      .axis = axis,
      .places =
          node.compute(picks.shape, [&](Indices i) { return place_of(picks[i], x.shape[axis]); }),
      .element = [&](Indices i, Expr r) { return given[with_index(i, axis, r)]; }};
  const Merge merge = merge_of(node, updates, x.type);
  return {node.compute(x.shape, [&](Indices i) {
    Expr is_target = node.arena().boolean(true);
    for (size_t other = 0; other < x.rank(); ++other) {
      if (targets[other] != x.shape[other])
        is_target = both(is_target, lt(i[other], targets[other]));
    }
    return is_target.is(1) ? merge(i, x[i]) : select(is_target, merge(i, x[i]), x[i]);
  })};
}

/// The axes that the indices pick along count as one, and so do those of their list.
Outputs scatter_nd(NodeContext& node) {
  const Value x = node.input(0);
  const Value picks = node.input(1, Domain::Integer);
  const Value given = node.input_like(2, 0);
  require_rank(picks, 1);
  const int64_t depth = picks.shape.back().fixed();
  if (std::cmp_greater(depth, x.rank())) throw stray_indices(x, picks);
  const Extents list = slice_of(picks.shape, 0, picks.rank() - 1);
  const Extents picked = slice_of(x.shape, 0, depth);
  const Extents slice = slice_of(x.shape, depth);
  require_shape(given, "updates", joined(list, slice));
  check_picks(node, picks, picked);

  Arena& arena = node.arena();
  const Updates updates = {
      .targets = joined({element_count(picked)}, slice),
      .axis = 0,
      .places = node.compute(
          {element_count(list)},
          [&](Indices r) {
            Expr offset = arena.integer(Type::I64, 0);
            for (int64_t k = 0; k < depth; ++k) {
              const Expr pick = picks[joined(unflattened(r[0], list), {arena.index(k)})];
              offset = plus(k == 0 ? offset : offset * picked[k], place_of(pick, picked[k]));
            }
            return offset;
          }),
      .element = [&](Indices i, Expr r) {
        return given[joined(unflattened(r, list), slice_of(i, 1))];
      }};
  const Merge merge = merge_of(node, updates, x.type);
  return {node.compute(x.shape, [&](Indices i) {
    return merge(joined({flattened(arena, i.first(depth), picked)}, slice_of(i, depth)), x[i]);
  })};
}

constexpr auto scatter_family = std::to_array<OnnxOperator>({
    {"Scatter", scatter_elements},
    {"ScatterElements", scatter_elements},
    {"ScatterND", scatter_nd},
});

}  // namespace

std::span<const OnnxOperator> scatter_operators() {
  return scatter_family;
}

}  // namespace tilesmith
