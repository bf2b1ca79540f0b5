// How large a program may be. Beyond these, text is bad input and a step is refused, at once.
#pragma once

#include <cstddef>

namespace tilesmith {

/// Passes recurse over expressions and over loops.
inline constexpr int max_expression_depth = 6000;
inline constexpr size_t max_loop_depth = 512;
/// Enough for those depths.
inline constexpr size_t deep_stack_bytes = size_t{256} << 20U;

/// Of a tensor, and of the axes that one reduction runs over.
inline constexpr size_t max_rank = 64;
inline constexpr size_t max_open_sizes = 256;
inline constexpr size_t max_tensors = 4096;
inline constexpr size_t max_steps = 100'000;
/// In a step's list, such as the factors of a split.
inline constexpr size_t max_list_items = 1024;

/// Steps can multiply these two.
inline constexpr size_t max_stages = 4 * max_tensors;
inline constexpr size_t max_inlined_operations = 100'000;

inline constexpr size_t max_graph_nodes = 100'000;

}  // namespace tilesmith
