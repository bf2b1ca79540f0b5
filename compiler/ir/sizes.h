// Open sizes: extents that are known only when a kernel is called.
//
//   size n = 1:4096
//   input X: f32[n, 768]
//   output Y[i<n]: f32 = sum(k<768; X[i, k])
//
// Wherever the IR has a constant extent, it is the *capacity*: the most that the open one can be,
// here 4096. The true *length* stands beside it, as an expression of sizes. Schedules are made and
// judged at capacity. Lowering then guards each stage by its lengths, and fits loops, launches and
// storage to them.
//
// Why a schedule that is legal at capacity is legal at each size. An element within its tensor's
// lengths reads only such elements, since the workload is valid. So leaving out the others, and the
// terms beyond a reduction's length, takes nothing from what is left, and adds no race.

#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ir/case.h"
#include "ir/workload.h"

namespace tilesmith {

/// Whether `e` is made of sizes and whole numbers by `+`, `-`, `*`, `//`, `%`, `min` and `max`.
bool is_length(Expr e);

/// A bound on a length. Throws InputError if it could divide by less than 1, or leave 62 bits.
int64_t capacity_of(Expr length);
/// `values` has each of its sizes.
int64_t value_of(Expr length, const SizeValues& values);

/// Of a tensor or a buffer.
Shape shape_at(const auto& tensor, const SizeValues& values) {
  Shape shape = tensor.shape;
  for (size_t i = 0; i < tensor.open_shape.size(); ++i)
    shape[i] = value_of(tensor.open_shape[i], values);
  return shape;
}

/// An axis that is open only if `length` has sizes.
Axis axis_over(Expr var, Expr length);

/// Of a tensor or a buffer, whether they are open or not.
std::vector<Expr> lengths_of(Arena& arena, const auto& tensor) {
  std::vector<Expr> lengths = tensor.open_shape;
  for (size_t i = lengths.size(); i < tensor.shape.size(); ++i)
    lengths.push_back(arena.index(tensor.shape[i]));
  return lengths;
}

/// Gives a tensor or a buffer these lengths, and their capacities as its shape.
void set_lengths(auto& tensor, std::span<const Expr> lengths) {
  std::vector<Axis> axes;
  for (const Expr length : lengths) axes.push_back(axis_over(length, length));
  tensor.shape = extents_of(axes);
  tensor.open_shape = open_shape_of(axes);
}

/// Sizes by their names.
using Sizes = std::map<std::string, Expr, std::less<>>;
void collect_sizes(Expr e, Sizes& sizes);
Sizes sizes_of(const Workload& workload);

/// Throws InputError, which names the size.
void require_in_range(Expr size, int64_t value);

/// `e` with a constant for each size that `values` has, and for each length that is then known.
Expr at_sizes(Expr e, const SizeValues& values);
Tensor at_sizes(Tensor tensor, const SizeValues& values);
/// Likewise throughout. Throws InputError for a value outside its size's range.
Workload at_sizes(Workload workload, const SizeValues& values);
/// Values that the case lists for other sizes are dropped.
Case at_sizes(Case tile, const SizeValues& values);

/// With `size` in the place of the one that has its name.
Workload with_size(Workload workload, Expr size);

/// As in `n = 17, m = 3`.
std::string to_string(const SizeValues& values);

}  // namespace tilesmith
