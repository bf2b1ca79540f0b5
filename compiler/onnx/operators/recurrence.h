// The time steps of a recurrent layer, as one scan.
//
// A scan has one formula, which is either a sum or none. So each time step is a few steps of the
// scan, its *phases*, each of which gives a row as long as the hidden state. A phase is a product
// of an earlier row with one gate's weights, or else an update: a formula of single elements, which
// is the first term of a sum whose other terms are 0. A plain RNN has one of each:
//
//   H[s<2 * 101, j<16]: f32 = scan(s; sum(k<16; select(s % 2 == 0, H[s - 1, k] * R[k, j],
//                                         select(k == 0, tanh(H[s - 1, j] + XW[s // 2 - 1, j]),
//                                         0.0))))
//
// The phases of a time step before the first hold the initial states.
#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "onnx/node_context.h"

namespace tilesmith {

/// One element of a phase, as its formula sees it.
struct Cell {
  Expr direction;
  Expr time;  ///< Its index in the input.
  Expr batch;
  Expr unit;
  /// The latest element of a phase: of this time step for an earlier phase, and else of the last.
  std::function<Expr(size_t phase)> latest;
};

struct GateProduct {
  int64_t gate;
  size_t phase;  ///< Whose latest row it multiplies.
};

struct CellUpdate {
  std::function<Expr(const Cell&)> value;
  /// A state lasts through the time steps beyond its sequence's length.
  bool is_state = false;
  /// Of a state, shaped [directions, batch, hidden]. Without one it starts from 0.
  std::optional<Value> initial = {};
};

using Phase = std::variant<GateProduct, CellUpdate>;

struct Timeline {
  Extent steps;
  Extent batch;
  std::vector<bool> is_reversed;  ///< For each direction.
  std::optional<Value> lengths;   ///< For each sequence of the batch.
};

class Recurrence {
 public:
  /// `weights` is shaped [directions, gates * hidden, hidden].
  Recurrence(NodeContext& node, Timeline timeline, const Value& weights,
             const std::vector<Phase>& phases);

  /// A state after the time step at `time`. It is 0 beyond the sequence's length.
  Expr at(size_t phase, Expr direction, Expr time, Expr batch, Expr unit) const;
  /// A state after all time steps. It is 0 for a sequence whose length is given as 0.
  Expr last(size_t phase, Expr direction, Expr batch, Expr unit) const;

 private:
  /// From a count of time steps to an index in the input, and back.
  Expr oriented(Expr direction, Expr time) const;
  Expr while_running(Expr time, Expr batch, Expr value, Operand otherwise) const;
  Expr updated(const CellUpdate& update, size_t phase, const Value& self, Indices i) const;

  Timeline timeline_;
  int64_t phases_;
  Value rows_;
};

}  // namespace tilesmith
