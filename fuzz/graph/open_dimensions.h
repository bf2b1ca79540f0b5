// Open dimensions for generated graphs, and shapes at which to run a model that has them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "onnx/import.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// Whether an input that `given` says nothing of has one.
bool has_open_inputs(const OnnxModel& onnx, const ImportOptions& given = {});

/// Opens some dimensions of a valid graph's inputs, where the importer lets them stay open. Mostly
/// all those of one extent go together, so that the nodes stay valid at other sizes.
OnnxModel with_open_dimensions(Choices& choices, OnnxModel onnx);
/// With the shapes of its first data set.
OnnxModel with_fixed_dimensions(OnnxModel onnx);

/// `given`, and a shape for each open input of `model`. Each size is near what `wish` says for
/// it, as far as the model accepts it and then takes no more than `most_work` iterations. Throws
/// InputError if no such sizes are found.
ImportOptions with_shapes(ImportOptions given, const Model& model,
                          const std::function<int64_t(Expr size)>& wish, int64_t most_work);

/// Likewise for a generated graph. The sizes follow from their labels and `seed`, and so stay as
/// they are while the graph is reduced.
ImportOptions with_drawn_shapes(const ImportOptions& given, const Model& model, uint64_t seed);

/// A value for each size of `model`: those of `sizes`, and small ones for the others.
SizeValues with_small_sizes(const Model& model, SizeValues sizes = {});

}  // namespace tilesmith::fuzz
