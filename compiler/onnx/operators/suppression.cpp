// `NonMaxSuppression`, as a loop of the plan. The boxes that score above the threshold are the
// candidates, and all start out alive. For each image and class, a trip keeps the best candidate
// that is alive, and ends that one and all that it overlaps.
//
// So nothing is sorted, a trip runs in lanes, and there are only as many trips as boxes are kept.

#include <array>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/repetition.h"
#include "onnx/operators/selection.h"

namespace tilesmith {
namespace {

/// An empty tensor counts as none.
Expr optional_scalar(NodeContext& node, size_t place, Domain domain, std::string_view name) {
  const std::optional<Value> value = node.optional_input(place, domain);
  return value && element_count(value->shape) != 0 ? scalar_in(*value, name) : Expr();
}

/// For each image and class, the numbers of its candidates in rising order. Negative numbers fill
/// the rows that have fewer than others.
Value candidates_of(NodeContext& node, const Value& scores, Expr threshold) {
  if (!threshold)
    return node.compute(scores.shape, [](Indices i) { return cast(Type::I64, i[2]); });
  return true_places(node, scores.shape,
                     [&](Indices i) { return gt(scores[i], as_type(scores.type, threshold)); });
}

/// The low ends of the candidates along both axes, and then their high ends.
using Corners = std::array<Value, 4>;

Corners corners_of(NodeContext& node, const Value& boxes, const Value& candidates,
                   bool has_centers) {
  Corners corners;
  for (int64_t which = 0; which < std::ssize(corners); ++which) {
    corners[which] = node.compute(candidates.shape, [&](Indices i) {
      const Expr box = clamped_index(candidates[i], boxes.shape[1]);
      const Expr first = boxes[std::array{i[0], box, node.arena().index(which % 2)}];
      const Expr second = boxes[std::array{i[0], box, node.arena().index((which % 2) + 2)}];
      if (!has_centers) return which < 2 ? min(first, second) : max(first, second);
      return which < 2 ? first - quotient(second, 2) : first + quotient(second, 2);
    });
  }
  return corners;
}

Expr overlaps(const Corners& corners, Indices a, Indices b, Expr threshold) {
  const auto shared = [&](size_t axis) {
    return min(corners[axis + 2][a], corners[axis + 2][b]) -
           max(corners[axis][a], corners[axis][b]);
  };
  const auto area = [&](Indices box) {
    return (corners[2][box] - corners[0][box]) * (corners[3][box] - corners[1][box]);
  };
  const Expr common = shared(0) * shared(1);
  return both(both(gt(shared(0), 0), gt(shared(1), 0)),
              gt(quotient(common, area(a) + area(b) - common), threshold));
}

/// In each row, the place of the first candidate that is alive and that no other outscores. A NaN
/// outscores every number. If none is alive, the place is beyond the row.
Value best_alive(NodeContext& node, const Value& scores, const Value& alive) {
  const Extents rows = slice_of(scores.shape, 0, 2);
  const auto over_alive = [&](Reducer reducer, const std::function<Expr(Indices)>& term) {
    return node.reduce(rows, reducer, {scores.shape[2]}, [&](Indices i, Indices r) {
      const std::array place = {i[0], i[1], r[0]};
      const Expr value = term(place);
      return select(alive[place], value, identity_of(node.arena(), reducer, value.type()));
    });
  };
  const Value top = over_alive(Reducer::Maximum, [&](Indices i) { return scores[i]; });
  return over_alive(Reducer::Minimum, [&](Indices i) {
    return select(either(eq(scores[i], top[i.first(2)]), ne(scores[i], scores[i])),
                  cast(Type::I64, i[2]), identity_of(node.arena(), Reducer::Minimum, Type::I64));
  });
}

/// The number of the box that each trip keeps for each image and class, or a negative one.
Value kept_boxes(NodeContext& node, const Value& candidates, const Value& scores,
                 const Corners& corners, Expr limit, Expr threshold) {
  const Extent& count = candidates.shape[2];
  const Extents rows = slice_of(candidates.shape, 0, 2);
  Repetition loop = {
      .initial = {node.compute(candidates.shape, [&](Indices i) { return ge(candidates[i], 0); })},
      .limit = min(limit, count),
      .known_limit = count};
  loop.body = [&](const Value&, const Outputs& carried) {
    const Value& alive = carried[0];
    const Value best = best_alive(node, scores, alive);
    const auto best_of = [&](Indices i) {
      return std::array{i[0], i[1], clamped_index(best[i.first(2)], count)};
    };
    const Value survives = node.compute(alive.shape, [&](Indices i) {
      return both(both(alive[i], ne(cast(Type::I64, i[2]), best[i.first(2)])),
                  negation(overlaps(corners, i, best_of(i), threshold)));
    });
    const Value kept = node.compute(
        rows, [&](Indices i) { return select(lt(best[i], count), candidates[best_of(i)], -1); });
    const Value earliest =
        node.reduce({}, Reducer::Minimum, rows, [&](Indices, Indices r) { return best[r]; });
    return Trip{.next = {survives}, .rows = {kept}, .goes_on = lt(earliest[{}], count)};
  };
  return define_loop(node, loop).back();
}

Outputs non_max_suppression(NodeContext& node) {
  const Value boxes = node.input(0, Domain::Float);
  const Value scores = node.input(1, Domain::Float);
  require_exact_rank(scores, "scores", 3);
  require_shape(boxes, "boxes", {scores.shape[0], scores.shape[2], 4});
  const bool has_centers = node.flag("center_point_box");
  const Expr limit = optional_scalar(node, 2, Domain::Integer, "max_output_boxes_per_class");
  const Expr given = optional_scalar(node, 3, Domain::Float, "iou_threshold");
  const Expr threshold = given ? as_type(boxes.type, given) : node.arena().number(boxes.type, 0);
  const Expr least_score = optional_scalar(node, 4, Domain::Float, "score_threshold");
  const auto none = [&]() -> Outputs {
    return {node.builder().constant(Array(Type::I64, {0, 3}))};
  };
  if (!limit || element_count(scores.shape) == 0) return none();
  const Value candidates = candidates_of(node, scores, least_score);
  if (candidates.shape[2] == 0) return none();

  const Value own_scores = node.compute(candidates.shape, [&](Indices i) {
    return scores[with_index(i, 2, clamped_index(candidates[i], scores.shape[2]))];
  });
  const Value kept =
      kept_boxes(node, candidates, own_scores, corners_of(node, boxes, candidates, has_centers),
                 as_type(Type::I64, limit), threshold);
  const auto box_at = [&](Indices i) { return kept[std::array{i[2], i[0], i[1]}]; };
  const Extents slots = {scores.shape[0], scores.shape[1], kept.shape[0]};
  const Value offsets =
      true_offsets(node, node.compute(slots, [&](Indices i) { return ge(box_at(i), 0); }));
  return {node.compute({offsets.shape[0], 3}, [&](Indices i) {
    const std::vector<Expr> slot = indices_at(offsets[i.first(1)], slots);
    return select(lt(i[1], 2), cast(Type::I64, select(eq(i[1], 0), slot[0], slot[1])),
                  box_at(slot));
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
