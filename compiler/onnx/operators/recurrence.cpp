#include "onnx/operators/recurrence.h"

#include <array>
#include <utility>

#include "onnx/operators/indexing.h"
#include "onnx/operators/repetition.h"

namespace tilesmith {

Recurrence::Recurrence(NodeContext& node, Timeline timeline, const Outputs& initial,
                       const TimeStep& step)
    : timeline_(std::move(timeline)), last_(initial) {
  const Extents& shape = initial[0].shape;
  if (timeline_.steps == 0) {
    history_ = node.zeros(initial[0].type, joined({0}, shape));
    return;
  }
  Repetition loop = counted_to(node, timeline_.steps, initial);
  loop.body = [&](const Value& number, const Outputs& states) {
    const auto time = [&](Expr direction) {
      return oriented(direction, clamped_index(number[{}], timeline_.steps));
    };
    Outputs next = step(states, time);
    for (size_t state = 0; state < next.size() && timeline_.lengths; ++state) {
      next[state] = node.compute(shape, [&](Indices i) {
        return while_running(time(i[0]), i[1], next[state][i], states[state][i]);
      });
    }
    return Trip{.next = next, .rows = {next[0]}};
  };
  last_ = define_loop(node, loop);
  history_ = last_.back();
  last_.pop_back();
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

Expr Recurrence::at(Expr direction, Expr time, Expr batch, Expr unit) const {
  const std::array place = {oriented(direction, time), direction, batch, unit};
  return while_running(time, batch, history_[place], 0);
}

Expr Recurrence::last(size_t state, Expr direction, Expr batch, Expr unit) const {
  return while_running(unit.arena().index(0), batch,
                       last_[state][std::array{direction, batch, unit}], 0);
}

}  // namespace tilesmith
