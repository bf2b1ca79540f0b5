// Generated values for a model's inputs.
#pragma once

#include "driver/inputs.h"
#include "graph/model.h"

namespace tilesmith {

/// For the inputs that hold a gather's indices, by the names of their ports: the shortest axis that
/// each picks from. Where arithmetic lies between, the input only gets the values 0 and 1.
std::map<std::string, int64_t> index_limits(const Model& model);

/// From 0 up to `limit`, or with `wraps` from `-limit`.
Array generate_indices(Type type, const Shape& shape, int64_t limit, bool wraps, uint64_t seed);

}  // namespace tilesmith
