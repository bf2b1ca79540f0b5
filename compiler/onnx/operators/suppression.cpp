// `NonMaxSuppression`, as a loop of the plan. The boxes that score above the threshold are the
// candidates, and are sorted for each image and class. A trip takes the next batch of them into its
// lanes. Each box that is kept, first of the earlier batches and then of this one, ends those of
// the batch that come after it and overlap it.
//
// The loop stops once enough boxes are kept, so later candidates are never compared.

#include <algorithm>
#include <array>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/repetition.h"
#include "onnx/operators/selection.h"
#include "onnx/operators/sorting_network.h"

namespace tilesmith {
namespace {

constexpr int64_t largest_batch = 64;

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

/// Likewise with the best first. A NaN outscores every number.
Value by_score(NodeContext& node, const Value& candidates, const Value& scores) {
  const Extent& count = candidates.shape[2];
  const Value own_scores = node.compute(candidates.shape, [&](Indices i) {
    return select(ge(candidates[i], 0),
                  scores[in_row(i, clamped_index(candidates[i], scores.shape[2]))],
                  identity_of(node.arena(), Reducer::Maximum, scores.type));
  });
  const Value order = sorted_items(node, {own_scores, true}, count, count,
                                   [](Indices i) { return cast(Type::I64, i.back()); });
  return node.compute(candidates.shape, [&](Indices i) {
    return candidates[in_row(i, clamped_index(order[i], count))];
  });
}

/// The low ends of a box along both axes, and then its high ends.
using Corners = std::array<Expr, 4>;

Expr overlaps(const Corners& a, const Corners& b, Expr threshold) {
  // Unlike `min` and `max` these may drop a NaN, which still reaches the ratio through an area.
  const auto shared = [&](size_t axis) {
    return select(lt(a[axis + 2], b[axis + 2]), a[axis + 2], b[axis + 2]) -
           select(gt(a[axis], b[axis]), a[axis], b[axis]);
  };
  const auto area = [](const Corners& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  const Expr common = shared(0) * shared(1);
  return both(both(gt(shared(0), 0), gt(shared(1), 0)),
              gt(quotient(common, area(a) + area(b) - common), threshold));
}

struct Suppression {
  Value boxes;
  bool has_centers;
  Value candidates;  ///< Sorted.
  Expr limit;
  Expr threshold;
  int64_t batch;

  /// The number of a box, or a negative one.
  Expr candidate(Indices row, Expr place) const {
    const Extent& count = candidates.shape[2];
    return select(lt(place, count),
                  candidates[std::array{row[0], row[1], clamped_index(place, count)}], -1);
  }
  /// `which` is an index into the candidate's Corners.
  Expr corner(Indices row, Expr place, Expr which) const {
    const Expr number =
        candidates[std::array{row[0], row[1], clamped_index(place, candidates.shape[2])}];
    const Expr box = clamped_index(number, boxes.shape[1]);
    const Expr first = boxes[std::array{row[0], box, floormod(which, 2)}];
    const Expr second = boxes[std::array{row[0], box, floormod(which, 2) + 2}];
    const Expr is_low = eq(floordiv(which, 2), 0);
    return has_centers ? select(is_low, first - quotient(second, 2), first + quotient(second, 2))
                       : select(is_low, min(first, second), max(first, second));
  }
};

/// Which candidates of the batch that follows the first `done` are kept, as 1 or 0. `kept` says so
/// of those before.
Value kept_in_batch(NodeContext& node, const Suppression& job, const Value& kept,
                    const Extent& done) {
  Arena& arena = node.arena();
  const Extents rows = slice_of(kept.shape, 0, 2);
  const Value corners = node.compute(joined(rows, {4, job.batch}),
                                     [&](Indices i) { return job.corner(i, i[3] + done, i[2]); });
  // After step s, the first s candidates have had their turn.
  const Extent steps = done + job.batch;
  const auto step = [&](const Value& self, Indices i) {
    const Expr turn = i[2] - 1;
    const auto before = [&](Expr lane) { return self[std::array{i[0], i[1], turn, lane}]; };
    const Expr is_kept =
        select(lt(turn, done), kept[std::array{i[0], i[1], clamped_index(turn, kept.shape[2])}],
               before(clamped_index(turn - done, job.batch)));
    Corners own;
    Corners other;
    for (int64_t which = 0; which < std::ssize(own); ++which) {
      own[which] = corners[std::array{i[0], i[1], arena.index(which), i[3]}];
      other[which] = job.corner(i, turn, arena.index(which));
    }
    const Expr lead = cast(Type::I32, max(turn - done, -1));
    const Expr ends = both(gt(cast(Type::I32, i[3]), lead), overlaps(own, other, job.threshold));
    const Expr alive = before(i[3]);
    return select(
        gt(i[2], 0),
        select(ne(is_kept, 0), binary(Op::BitAnd, alive, cast(Type::I32, negation(ends))), alive),
        cast(Type::I32, ge(job.candidate(i, i[3] + done), 0)));
  };
  const Value alive = node.scan(Type::I32, joined(rows, {steps, job.batch}), 2, step);
  return node.compute(joined(rows, {job.batch}), [&](Indices i) {
    return alive[std::array{i[0], i[1], (steps - 1).length(arena), i[2]}];
  });
}

/// For each image and class, the places of the candidates that are kept, in order. Negative numbers
/// fill the rows, which may go on beyond the limit.
Value kept_places(NodeContext& node, const Suppression& job) {
  const Extents& shape = job.candidates.shape;
  const Extents rows = slice_of(shape, 0, 2);
  Repetition loop = counted_to(node, ceil_div(shape[2], job.batch), {node.zeros(Type::I32, shape)});
  loop.body = [&](const Value& number, const Outputs& carried) {
    const Extent done = node.extent_of(number[{}] * job.batch, shape[2]);
    const Value batch = kept_in_batch(node, job, carried[0], done);
    const Value kept = node.compute(shape, [&](Indices i) {
      const Expr lane = i[2] - done;
      return select(both(ge(lane, 0), lt(lane, job.batch)), batch[in_row(i, lane)], carried[0][i]);
    });
    const Value tally = node.reduce(rows, Reducer::Sum, {shape[2]}, [&](Indices i, Indices r) {
      return kept[std::array{i[0], i[1], r[0]}];
    });
    const Value needs_more = node.reduce({}, Reducer::Maximum, rows, [&](Indices, Indices r) {
      const Expr next = job.candidate(r, (done + job.batch).length(node.arena()));
      return both(lt(cast(Type::I64, tally[r]), job.limit), ge(next, 0));
    });
    return Trip{.next = {kept}, .rows = {batch}, .goes_on = needs_more[{}]};
  };
  const Value batches = define_loop(node, loop).back();
  return true_places(node, joined(rows, {batches.shape[0] * job.batch}), [&](Indices i) {
    return ne(batches[std::array{floordiv(i[2], job.batch), i[0], i[1], floormod(i[2], job.batch)}],
              0);
  });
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
  if (candidates.shape[2].most() == 0) return none();

  const Suppression job = {.boxes = boxes,
                           .has_centers = has_centers,
                           .candidates = by_score(node, candidates, scores),
                           .limit = as_type(Type::I64, limit),
                           .threshold = threshold,
                           .batch = std::min(candidates.shape[2].most(), largest_batch)};
  const Value kept = kept_places(node, job);
  const Extents& slots = kept.shape;
  const auto box_at = [&](Indices i) {
    return job.candidate(i, max(cast(Type::Index, kept[i]), 0));
  };
  const Value offsets = true_offsets(node, node.compute(slots, [&](Indices i) {
    return both(ge(kept[i], 0), lt(cast(Type::I64, i[2]), job.limit));
  }));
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
