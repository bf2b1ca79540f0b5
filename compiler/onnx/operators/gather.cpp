// Operators whose indices are data. One that is out of range is an error: when compiling if it is
// known then, and otherwise when the model runs.
//
// output Y[i<4]: f32 = X[min(max(index(Picks[i]), -9), 8) % 9]

#include "onnx/operators/gather.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// A negative index wraps once, and then any index is clamped: data cannot cause a stray read.
Expr safe_index(Expr pick, const Value& x, size_t axis, const Extents& result) {
  const Extent extent = x.shape[axis];
  if (extent.least() < 1 && !ensure_at_most(min(element_count(result), 1), extent)) {
    throw InputError(fmt::format("axis {} of {} has nothing to gather", axis, to_string(x)));
  }
  const Expr near = min(max(cast(Type::Index, pick), -extent), extent - 1);
  if (!extent.is_open()) return floormod(near, extent);
  return clamped_index(select(lt(near, 0), near + extent, near), extent);
}

InputError misfit(const Value& x, const Value& picks) {
  return InputError(fmt::format("the indices {} do not fit {}", to_string(picks), to_string(x)));
}

Outputs gather(NodeContext& node) {
  const Value x = node.input(0);
  const Value picks = node.input(1, Domain::Integer);
  const size_t axis = axis_in(node.integer("axis", 0), x.rank());
  const Extents shape =
      joined(joined(slice_of(x.shape, 0, axis), picks.shape), slice_of(x.shape, axis + 1));
  check_picks(node, picks, {x.shape[axis]});
  return {node.compute(shape, [&](Indices i) {
    const Expr safe = safe_index(picks[i.subspan(axis, picks.rank())], x, axis, shape);
    return x[joined(joined(slice_of(i, 0, axis), {safe}), slice_of(i, axis + picks.rank()))];
  })};
}

Outputs gather_elements(NodeContext& node) {
  const Value x = node.input(0);
  const Value picks = node.input(1, Domain::Integer);
  const size_t axis = axis_in(node.integer("axis", 0), x.rank());
  if (picks.rank() != x.rank()) throw misfit(x, picks);
  for (size_t other = 0; other < x.rank(); ++other) {
    if (other != axis && !ensure_at_most(picks.shape[other], x.shape[other]))
      throw misfit(x, picks);
  }
  check_picks(node, picks, {x.shape[axis]});
  return {node.compute(picks.shape, [&](Indices i) {
    return x[with_index(i, axis, safe_index(picks[i], x, axis, picks.shape))];
  })};
}

Outputs gather_nd(NodeContext& node) {
  const Value x = node.input(0);
  const Value picks = node.input(1, Domain::Integer);
  const int64_t batch = node.integer("batch_dims", 0);
  if (batch < 0 || std::cmp_greater_equal(batch, std::min(x.rank(), picks.rank())) ||
      !equate(slice_of(x.shape, 0, batch), slice_of(picks.shape, 0, batch)) ||
      picks.shape.back().fixed() > std::ssize(x.shape) - batch) {
    throw misfit(x, picks);
  }
  const size_t outer = picks.rank() - 1;
  const int64_t depth = picks.shape.back().fixed();
  const Extents shape = joined(slice_of(picks.shape, 0, outer), slice_of(x.shape, batch + depth));
  check_picks(node, picks, slice_of(x.shape, batch, batch + depth));
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> source = slice_of(i, 0, batch);
    for (int64_t k = 0; k < depth; ++k) {
      const Expr pick = picks[joined(slice_of(i, 0, outer), {node.arena().index(k)})];
      source.push_back(safe_index(pick, x, batch + k, shape));
    }
    return x[joined(source, slice_of(i, outer))];
  })};
}

Outputs one_hot(NodeContext& node) {
  const Value picks = node.converted(node.input(0, Domain::Number), Type::I64);
  // Since opset 11 an index may count from the end. A large u64 only seems to, once it has wrapped.
  const bool may_count_back = node.opset() >= 11 && node.input(0).type != Type::U64;
  const Value given_depth = node.input(1, Domain::Number);
  const Extent depth = node.extent_of(scalar_in(node.converted(given_depth, Type::I64), "depth"));
  const Value values = node.input(2);
  if (!equate(values.shape, {2})) {
    throw InputError(fmt::format("`values` is {}, and not a pair", to_string(values)));
  }
  const size_t axis = axis_in(node.integer("axis", -1), picks.rank() + 1);
  const Extents shape =
      joined(joined(slice_of(picks.shape, 0, axis), {depth}), slice_of(picks.shape, axis));
  const Type narrow = depth.most() > INT32_MAX ? Type::I64 : Type::I32;
  const Value places = node.compute(picks.shape, [&](Indices i) {
    const Expr place =
        may_count_back ? select(lt(picks[i], 0), picks[i] + depth, picks[i]) : picks[i];
    return as_type(narrow, min(max(place, -1), depth));
  });
  // Numbers, unlike loads, need no branch to guard them.
  const std::optional<Array> known = node.builder().known(values);
  const auto value = [&](int64_t k) {
    Arena& arena = node.arena();
    if (!known) return values[std::array{arena.index(k)}];
    return is_float(values.type) ? arena.floating(values.type, known->float_at(k))
                                 : arena.integer(values.type, known->int_at(k));
  };
  return {node.compute(shape, [&](Indices i) {
    const Expr place = places[joined(slice_of(i, 0, axis), slice_of(i, axis + 1))];
    return select(eq(place, cast(narrow, i[axis])), value(1), value(0));
  })};
}

constexpr auto gather_family = std::to_array<OnnxOperator>({
    {"Gather", gather},
    {"GatherElements", gather_elements},
    {"GatherND", gather_nd},
    {"OneHot", one_hot},
});

}  // namespace

void check_picks(NodeContext& node, const Value& picks, const Extents& extents) {
  if (const std::optional<Array> known = node.builder().known(picks)) {
    Integers needed(extents.size());
    for (int64_t offset = 0; offset < known->size(); ++offset) {
      const int64_t index = known->int_at(offset);
      const Extent extent = extents[offset % std::ssize(extents)];
      const IndexRange range = {.extent = extent.most()};
      const uint64_t distance =
          distance_of(is_signed(picks.type) || index >= 0 ? index : INT64_MAX);
      if (!range.holds(distance)) throw InputError(range.complaint(distance));
      int64_t& least = needed[offset % std::ssize(extents)];
      least = std::max(least, static_cast<int64_t>(distance / 2) + 1);
    }
    for (size_t k = 0; k < extents.size(); ++k) ensure_at_most(needed[k], extents[k]);
  } else if (extents.size() == 1) {
    check_picks(node, picks.shape, extents[0], [&](Indices r) { return picks[r]; });
  } else {
    for (int64_t k = 0; k < std::ssize(extents); ++k) {
      check_picks(node, slice_of(picks.shape, 0, picks.rank() - 1), extents[k], [&](Indices r) {
        return picks[joined(slice_of(r, 0), {node.arena().index(k)})];
      });
    }
  }
}

void check_picks(NodeContext& node, const Extents& shape, const Extent& extent,
                 const std::function<Expr(Indices)>& pick) {
  if (element_count(shape) == 0) return;
  // No index is in the range of an empty axis, so there must then be none.
  if (extent.least() < 1 && ensure_at_most(min(element_count(shape), 1), extent) && extent == 0)
    return;
  const Value farthest = node.reduce({}, Reducer::Maximum, shape, [&](Indices, Indices r) {
    const Expr given = pick(r);
    const Expr index =
        as_type(Type::I64, given.type() == Type::U64 ? min(given, INT64_MAX) : given);
    const Expr twice = cast(Type::U64, index) * 2;
    const Expr distance = select(lt(index, 0), -twice - 1, twice);
    return extent.is_open() ? select(ge(distance, 2 * extent), distance, 0) : distance;
  });
  const std::string& name = node.scope().outermost_node();
  node.builder().check_indices(farthest, extent.is_open() ? IndexRange{1, name, to_string(extent)}
                                                          : IndexRange{extent.fixed(), name});
}

std::span<const OnnxOperator> gather_operators() {
  return gather_family;
}

}  // namespace tilesmith
