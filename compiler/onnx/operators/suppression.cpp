// `NonMaxSuppression`. The boxes that score above the threshold are ranked, and are the candidates.
// One is kept unless it overlaps an earlier one that is kept, or the limit is reached.
//
// A scan decides that, with a sum over earlier steps. So that a candidate meets about as many boxes
// as can be kept, and not all before it, the candidates come in rounds. With the limit 3:
//
//   slots    candidates     slots    candidates
//   - - -    0  1  2        0 2 -    3  4  5          Here 1 overlaps 0.
//
// A round starts with a slot for each box kept so far. A slot holds its candidate's number plus 1,
// which it finds in the round before. A candidate meets the slots and the earlier candidates of its
// own round. Its step holds how many of those are kept, and `overlapped` more for each that it
// overlaps. So it is kept if that is below the limit, and that is then its slot.

#include <array>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/selection.h"
#include "onnx/operators/sorting.h"

namespace tilesmith {
namespace {

constexpr int64_t overlapped = int64_t{1} << 31;

/// An empty tensor counts as none.
Expr optional_scalar(NodeContext& node, size_t place, Domain domain, std::string_view name) {
  const std::optional<Value> value = node.optional_input(place, domain);
  return value && element_count(value->shape) != 0 ? scalar_in(*value, name) : Expr();
}

/// For each image and class.
struct Candidates {
  Value boxes;   ///< Their numbers, by falling score.
  Value counts;  ///< How many of those score above the threshold.
};

Candidates candidates_of(NodeContext& node, const Value& scores) {
  const Expr given = optional_scalar(node, 4, Domain::Float, "score_threshold");
  const Extent& boxes = scores.shape[2];
  const Extents rows = slice_of(scores.shape, 0, 2);
  if (!given) {
    const auto all = [&](Indices) { return cast(Type::I64, boxes.length(node.arena())); };
    return {ranked(node, scores, boxes, true), node.compute(rows, all)};
  }
  const auto passes = [&](Indices i) { return gt(scores[i], as_type(scores.type, given)); };
  const Value counts = node.reduce(rows, Reducer::Sum, {boxes}, [&](Indices i, Indices r) {
    return cast(Type::I64, passes(joined(slice_of(i, 0), {r[0]})));
  });
  const Value most =
      node.reduce({}, Reducer::Maximum, rows, [&](Indices, Indices r) { return counts[r]; });
  const Value keys = node.compute(scores.shape, [&](Indices i) {
    return select(passes(i), scores[i], identity_of(node.arena(), Reducer::Maximum, scores.type));
  });
  return {ranked(node, keys, node.extent_of(max(most[{}], 0), boxes), true), counts};
}

/// The low ends of each candidate along both axes, and then its high ends.
Value corners_of(NodeContext& node, const Value& boxes, const Value& order, bool has_centers) {
  return node.compute(joined(order.shape, {4}), [&](Indices i) {
    const Expr box = clamped_index(order[i.first(3)], boxes.shape[1]);
    const Expr first = boxes[std::array{i[0], box, floormod(i[3], 2)}];
    const Expr second = boxes[std::array{i[0], box, floormod(i[3], 2) + 2}];
    const Expr half = quotient(second, 2);
    return has_centers ? select(lt(i[3], 2), first - half, first + half)
                       : select(lt(i[3], 2), min(first, second), max(first, second));
  });
}

/// Of the candidates `a` and `b` of the image and the class of `i`.
Expr overlaps(const Value& corners, Indices i, Expr a, Expr b, Expr threshold) {
  const auto end = [&](Expr box, int64_t which) {
    return corners[std::array{i[0], i[1], clamped_index(box, corners.shape[2]),
                              a.arena().index(which)}];
  };
  const auto shared = [&](int64_t axis) {
    return min(end(a, axis + 2), end(b, axis + 2)) - max(end(a, axis), end(b, axis));
  };
  const auto area = [&](Expr box) {
    return (end(box, 2) - end(box, 0)) * (end(box, 3) - end(box, 1));
  };
  const Expr common = shared(0) * shared(1);
  return select(both(gt(shared(0), 0), gt(shared(1), 0)),
                gt(quotient(common, area(a) + area(b) - common), threshold), 0);
}

/// How the steps of the scan are laid out.
struct Rounds {
  /// The most boxes to keep, and so the candidates of a round.
  Extent limit;
  /// 0 if the limit cannot be reached, since there is then one round.
  Extent slots;

  Extent length() const { return slots + limit; }
  Expr step_of(Expr candidate) const {
    return slots == 0 ? candidate : candidate + (candidate - floormod(candidate, limit)) + slots;
  }
  /// The first candidate of the round that starts at this step.
  Expr first_candidate(Expr start) const { return slots == 0 ? start : floordiv(start, 2); }
};

Rounds rounds_of(NodeContext& node, const Extent& candidates) {
  const Expr given = optional_scalar(node, 2, Domain::Integer, "max_output_boxes_per_class");
  if (!given) return {};
  const Expr wanted = max(as_type(Type::I64, given), 0);
  const std::optional<Extent> known = node.builder().known_extent(wanted);
  if (known && is_at_most(candidates, *known)) return {.limit = candidates};
  const Extent limit =
      known ? min(candidates, *known) : node.extent_of(min(wanted, candidates), candidates);
  return {limit, limit};
}

Value kept_candidates(NodeContext& node, const Value& corners, const Value& counts,
                      const Rounds& rounds, Expr threshold) {
  const Extent& candidates = corners.shape[2];
  const auto term = [&](const Value& self, Indices i, Indices r) {
    const Expr now = i[2];
    const Expr own_place = rounds.slots == 0 ? now : floormod(now, rounds.length());
    const Expr own_start = now - own_place;
    const Expr is_slot = lt(own_place, rounds.slots);
    const Expr start = select(is_slot, own_start - rounds.length(), own_start);
    const Expr state = self[with_index(i, 2, min(max(start + r[0], 0), now - 1))];
    const auto candidate = [&](Expr round, Expr place) {
      return cast(Type::I64, rounds.first_candidate(round) + place - rounds.slots);
    };
    // What the step `r` of that round holds.
    const Expr reads_slot = lt(r[0], rounds.slots);
    const Expr is_kept = select(reads_slot, gt(state, 0), lt(state, rounds.limit));
    const Expr other = select(reads_slot, state - 1, candidate(start, r[0]));
    const Expr slot = select(reads_slot, cast(Type::I64, r[0]), state);

    const Expr own = candidate(own_start, own_place);
    const Expr found = select(eq(slot, cast(Type::I64, own_place)), other + 1, 0);
    const Expr met = select(overlaps(corners, i, own, other, threshold),
                            node.arena().integer(Type::I64, overlapped + 1), 1);
    const Expr is_earlier = both(gt(now, 0), both(ge(start, 0), lt(start + r[0], now)));
    const Expr has_work = either(is_slot, lt(own, counts[i.first(2)]));
    return select(both(is_earlier, has_work), select(is_kept, select(is_slot, found, met), 0), 0);
  };
  const Extent steps = rounds.slots == 0 ? candidates : (candidates * 2) + rounds.slots;
  const Value states =
      node.scan(Type::I64, joined(counts.shape, {steps}), 2, Reducer::Sum, {rounds.length()}, term);
  return node.compute(slice_of(corners.shape, 0, 3), [&](Indices i) {
    const Expr state = states[with_index(i, 2, clamped_index(rounds.step_of(i[2]), steps))];
    return both(lt(cast(Type::I64, i[2]), counts[i.first(2)]), lt(state, rounds.limit));
  });
}

Outputs non_max_suppression(NodeContext& node) {
  const Value boxes = node.input(0, Domain::Float);
  const Value scores = node.input(1, Domain::Float);
  require_exact_rank(scores, "scores", 3);
  require_shape(boxes, "boxes", {scores.shape[0], scores.shape[2], 4});
  const bool has_centers = node.flag("center_point_box");
  const Expr given = optional_scalar(node, 3, Domain::Float, "iou_threshold");
  const Expr threshold = given ? as_type(boxes.type, given) : node.arena().number(boxes.type, 0);
  const auto [order, counts] = candidates_of(node, scores);
  const Rounds rounds = rounds_of(node, order.shape[2]);
  if (rounds.limit == 0 || element_count(order.shape) == 0)
    return {node.builder().constant(Array(Type::I64, {0, 3}))};

  const Value corners = corners_of(node, boxes, order, has_centers);
  const Value offsets =
      true_offsets(node, kept_candidates(node, corners, counts, rounds, threshold));
  return {node.compute({offsets.shape[0], 3}, [&](Indices i) {
    const std::vector<Expr> kept = indices_at(offsets[i.first(1)], order.shape);
    return select(lt(i[1], 2), cast(Type::I64, select(eq(i[1], 0), kept[0], kept[1])), order[kept]);
  })};
}

using enum OnnxOperator::Halves;

constexpr auto suppression_family = std::to_array<OnnxOperator>({
    {"NonMaxSuppression", non_max_suppression, InF32},
});

}  // namespace

std::span<const OnnxOperator> suppression_operators() {
  return suppression_family;
}

}  // namespace tilesmith
