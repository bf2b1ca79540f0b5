// A loop as basic blocks. `Loop` and `Scan` are both made of it.
#pragma once

#include <functional>
#include <optional>

#include "onnx/node_context.h"

namespace tilesmith {

/// What one trip makes.
struct Trip {
  Outputs next;       ///< For each carried value.
  Outputs rows = {};  ///< Those of all trips are stacked.
  Expr goes_on = {};  ///< A bool. Null if the body never ends the loop.
};

struct Repetition {
  Outputs initial;                         ///< The carried values.
  Expr enters = {};                        ///< A bool. Null if it is true.
  Expr limit = {};                         ///< The most trips, as an i64. Null if there is none.
  std::optional<Extent> known_limit = {};  ///< The same, if it depends on no data.
  /// Defines the body's tensors, and may be asked again for other shapes. `number` is a scalar i64
  /// that counts from 0.
  std::function<Trip(const Value& number, const Outputs& carried)> body;
};

/// A loop of `count` trips, as yet without a body.
Repetition counted_to(NodeContext& node, const Extent& count, Outputs initial);

/// The carried values after the last trip, and then the stacks. An extent that changes from trip to
/// trip becomes a size. Throws InputError.
Outputs define_loop(NodeContext& node, const Repetition& loop);

}  // namespace tilesmith
