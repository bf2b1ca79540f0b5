// Trades accuracy for speed, where the user asks for that. Unlike a graph pass this changes what a
// model means, so it comes before them all, and the oracles hold the kernels to its result.
//
// output Y[i<8, j<16]: f32 = sum(k<64; X[i, k] * W[k, j])
//   ->
// let Y_data[i<8, k<64]: bf16 = bf16(X[i, k])
// let Y_weights[k<64, j<16]: bf16 = bf16(W[k, j])
// let Y_wide[i<8, k<64]: f32 = flushed(Y_data[i, k])
// output Y[i<8, j<16]: f32 = sum(k<64; Y_wide[i, k] * flushed(Y_weights[k, j]))
//
// `flushed` is that of ir/flushed.h. The sum still loads its data, so that passes know it for a
// product, until `late-widening` inlines that let.
#pragma once

#include <array>
#include <string_view>

#include "ir/workload.h"

namespace tilesmith {

enum class Precision : uint8_t { F32, BF16 };

inline constexpr std::array<std::string_view, 2> precision_names = {"f32", "bf16"};

/// Throws InputError.
Precision precision_named(std::string_view name);

/// `BF16` rounds both factors of each f32 product or convolution with constant weights. Their sums,
/// and all else, stay in f32. Quantized weights stay as they are, and so does a depthwise filter.
Workload with_precision(Workload model, Precision precision);

/// Likewise for a workload that is compiled as it stands, with no graph pass.
Workload task_with_precision(Workload task, Precision precision);

}  // namespace tilesmith
