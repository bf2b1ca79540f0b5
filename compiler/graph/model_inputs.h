// Generated values for a model's inputs.
#pragma once

#include "driver/inputs.h"
#include "graph/model.h"
#include "ir/case.h"

namespace tilesmith {

/// For the inputs that hold a gather's indices, by the names of their ports: the shortest axis that
/// each picks from. Where arithmetic lies between, the input only gets the values 0 and 1.
std::map<std::string, int64_t> index_limits(const Model& model);

/// `given`, and a value for each other size at which to try the model or to time it: 1 for a batch,
/// and 128 otherwise, or the nearest in range.
SizeValues usual_sizes(const Model& model, SizeValues given = {});

/// The sizes that follow from the shapes of some of the inputs, which go by the names of their
/// ports. Throws InputError if those do not fit.
SizeValues sizes_from(const Model& model, const std::map<std::string, Shape, std::less<>>& shapes);
SizeValues sizes_from(const Model& model, const Arrays& inputs);

/// `sizes`, with those that follow from the inputs' shapes raised or lowered a little, until they
/// meet what every run requires of them. Nothing if no such sizes are near.
std::optional<SizeValues> accepted_near(const Model& model, SizeValues sizes);

/// `model`, whose runs are held to these sizes.
Model narrowed_to(Model model, const SizeValues& sizes);

/// From 0 up to `limit`, or with `wraps` from `-limit`.
Array generate_indices(Type type, const Shape& shape, int64_t limit, bool wraps, uint64_t seed);

}  // namespace tilesmith
