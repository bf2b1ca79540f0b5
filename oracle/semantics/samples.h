// Which elements of a large tensor are worth computing.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/program.h"

namespace tilesmith::oracle {

/// The sizes that the program's tiles may have: its loops' extents, and products of nested ones.
std::vector<int64_t> tile_sizes(const Program& program);

/// How many of the first samples are corners.
size_t corners_of(const Shape& shape);

/// Distinct row-major offsets, the most telling first, so that any prefix is a fair sample: the
/// corners, then both sides of the first and the last tile edge in each dimension, then elements
/// at other edges and anywhere.
std::vector<int64_t> sample_offsets(const Shape& shape, std::span<const int64_t> tile_sizes);

}  // namespace tilesmith::oracle
