// How much of each tensor one band of a chain needs. An estimate: `compute_at` finds the real
// boxes.
#pragma once

#include <map>
#include <span>

#include "schedule/indexed_program.h"

namespace tilesmith {

/// The extents of the part of each tensor that is needed.
using Boxes = std::map<TensorName, Shape>;

/// For bands of `sizes`, in an output of `shape` that the last stage makes. Every band gets room
/// for the most that any needs. A last one that overhangs may need more than the first, where tiles
/// are numbered across rows.
Boxes boxes_of_band(const IndexedProgram& program, std::span<const Stage> stages,
                    const Shape& shape, const Shape& sizes);

}  // namespace tilesmith
