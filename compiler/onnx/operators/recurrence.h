// The time steps of a recurrent layer, as a loop of the plan. One trip takes a step in each
// direction for the whole batch, so its products are ordinary matrix products, and are scheduled as
// such.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "onnx/node_context.h"

namespace tilesmith {

struct Timeline {
  Extent steps;
  std::vector<bool> is_reversed;  ///< For each direction.
  std::optional<Value> lengths;   ///< For each sequence of the batch.
};

/// The states after a time step, from those before it. All are shaped [directions, batch, hidden].
/// `time` gives the step's index in the input, for a direction.
using TimeStep =
    std::function<Outputs(const Outputs& states, const std::function<Expr(Expr direction)>& time)>;

/// A state lasts unchanged through the time steps beyond its sequence's length.
class Recurrence {
 public:
  Recurrence(NodeContext& node, Timeline timeline, const Outputs& initial, const TimeStep& step);

  /// The first state after the time step at `time`. It is 0 beyond the sequence's length.
  Expr at(Expr direction, Expr time, Expr batch, Expr unit) const;
  /// A state after all time steps. It is 0 for a sequence whose length is given as 0.
  Expr last(size_t state, Expr direction, Expr batch, Expr unit) const;

 private:
  /// From a count of time steps to an index in the input, and back.
  Expr oriented(Expr direction, Expr time) const;
  Expr while_running(Expr time, Expr batch, Expr value, Operand otherwise) const;

  Timeline timeline_;
  Outputs last_;
  Value history_;  ///< Of the first state, by the count of time steps.
};

}  // namespace tilesmith
