#include "onnx/operators/recurrence.h"

#include <array>
#include <utility>

#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// How many steps of the scan the latest row of `source` lies before one of `reader`.
int64_t steps_back(size_t reader, size_t source, int64_t phases) {
  return (static_cast<int64_t>(reader - source - 1 + phases) % phases) + 1;
}

/// `value` where `condition` holds, and else `otherwise`, which may be null.
Expr or_else(Expr condition, Expr value, Expr otherwise) {
  return otherwise ? select(condition, value, otherwise) : value;
}

}  // namespace

Recurrence::Recurrence(NodeContext& node, Timeline timeline, const Value& weights,
                       const std::vector<Phase>& phases)
    : timeline_(std::move(timeline)), phases_(std::ssize(phases)) {
  Arena& arena = node.arena();
  const Extent& directions = weights.shape[0];
  const Extent& hidden = weights.shape[2];
  const Value transposed = node.compute({directions, hidden, weights.shape[1]}, [&](Indices i) {
    return weights[std::array{i[0], i[2], i[1]}];
  });
  const auto term = [&](const Value& self, Indices i, Indices k) {
    Expr is_product;
    Expr gate;
    Expr back;
    Expr update;
    Expr initial = arena.number(self.type, 0);
    for (size_t phase = 0; phase < phases.size(); ++phase) {
      const Expr is_due = eq(floormod(i[2], phases_), static_cast<int64_t>(phase));
      if (const auto* product = std::get_if<GateProduct>(&phases[phase])) {
        is_product = is_product ? either(is_product, is_due) : is_due;
        gate = or_else(is_due, arena.index(product->gate), gate);
        back = or_else(is_due, arena.index(steps_back(phase, product->phase, phases_)), back);
        continue;
      }
      const auto& own = std::get<CellUpdate>(phases[phase]);
      update = or_else(is_due, updated(own, phase, self, i), update);
      if (own.initial)
        initial = select(is_due, (*own.initial)[std::array{i[0], i[1], i[3]}], initial);
    }
    const Expr has_begun = ge(i[2], phases_);
    return select(both(has_begun, is_product),
                  self[std::array{i[0], i[1], i[2] - back, k[0]}] *
                      transposed[std::array{i[0], k[0], gate * hidden + i[3]}],
                  select(eq(k[0], 0), select(has_begun, update, initial), 0));
  };
  const Extents shape = {directions, timeline_.batch, (timeline_.steps + 1) * phases_, hidden};
  rows_ = node.scan(weights.type, shape, 2, Reducer::Sum, {hidden}, term);
}

Expr Recurrence::updated(const CellUpdate& update, size_t phase, const Value& self,
                         Indices i) const {
  const Cell cell = {.direction = i[0],
                     .time = oriented(i[0], floordiv(i[2], phases_) - 1),
                     .batch = i[1],
                     .unit = i[3],
                     .latest = [&](size_t source) {
                       return self[with_index(i, 2, i[2] - steps_back(phase, source, phases_))];
                     }};
  const Expr value = update.value(cell);
  return update.is_state ? while_running(cell.time, cell.batch, value, cell.latest(phase)) : value;
}

Expr Recurrence::oriented(Expr direction, Expr time) const {
  const Expr mirrored = (timeline_.steps - 1).beside(time) - time;
  if (timeline_.is_reversed.size() == 2) return select(eq(direction, 0), time, mirrored);
  return timeline_.is_reversed[0] ? mirrored : time;
}

Expr Recurrence::while_running(Expr time, Expr batch, Expr value, Operand otherwise) const {
  if (!timeline_.lengths) return value;
  const Expr length = as_type(Type::I64, (*timeline_.lengths)[std::array{batch}]);
  return select(lt(cast(Type::I64, time), length), value, otherwise);
}

Expr Recurrence::at(size_t phase, Expr direction, Expr time, Expr batch, Expr unit) const {
  const Expr step = (oriented(direction, time) + 1) * phases_ + static_cast<int64_t>(phase);
  return while_running(time, batch, rows_[std::array{direction, batch, step, unit}], 0);
}

Expr Recurrence::last(size_t phase, Expr direction, Expr batch, Expr unit) const {
  const Expr step = ((timeline_.steps * phases_) + static_cast<int64_t>(phase)).beside(unit);
  return while_running(unit.arena().index(0), batch,
                       rows_[std::array{direction, batch, step, unit}], 0);
}

}  // namespace tilesmith
