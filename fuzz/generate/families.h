// The families of stages that workloads are made of. Each adds stages that read `x`, whatever its
// type, and are valid by construction. The table in workload.cpp says what each needs of `x`.
#pragma once

#include "fuzz/generate/workload_builder.h"

namespace tilesmith::fuzz {

// pointwise.cpp
void add_elementwise(WorkloadBuilder& builder, const Tensor& x);
void add_join(WorkloadBuilder& builder, const Tensor& x);
void add_clamp(WorkloadBuilder& builder, const Tensor& x);
void add_cast(WorkloadBuilder& builder, const Tensor& x);
void add_data_division(WorkloadBuilder& builder, const Tensor& x);
/// Packs `x` into 4-bit integers, or reads them from it.
void add_nibbles(WorkloadBuilder& builder, const Tensor& x);
void add_index_arithmetic(WorkloadBuilder& builder, const Tensor& x);
/// A stage with a part that each of `patterns`, the left sides of rules, matches.
void add_rule_instances(WorkloadBuilder& builder, const Tensor& x, std::span<const Expr> patterns);

// movement.cpp
void add_transpose(WorkloadBuilder& builder, const Tensor& x);
void add_broadcast(WorkloadBuilder& builder, const Tensor& x);
void add_reshape(WorkloadBuilder& builder, const Tensor& x);
void add_slice(WorkloadBuilder& builder, const Tensor& x);
void add_padding(WorkloadBuilder& builder, const Tensor& x);
void add_concatenation(WorkloadBuilder& builder, const Tensor& x);
void add_gather(WorkloadBuilder& builder, const Tensor& x);
void add_scramble(WorkloadBuilder& builder, const Tensor& x);

// reductions.cpp
void add_reduction(WorkloadBuilder& builder, const Tensor& x);
void add_argmax(WorkloadBuilder& builder, const Tensor& x);
void add_matmul(WorkloadBuilder& builder, const Tensor& x);
void add_byte_dot_product(WorkloadBuilder& builder, const Tensor& x);
void add_bf16_dot_product(WorkloadBuilder& builder, const Tensor& x);
void add_tile_product(WorkloadBuilder& builder, const Tensor& x);
void add_softmax(WorkloadBuilder& builder, const Tensor& x);
void add_normalization(WorkloadBuilder& builder, const Tensor& x);

// recurrences.cpp
void add_scan(WorkloadBuilder& builder, const Tensor& x);
void add_coupled_scans(WorkloadBuilder& builder, const Tensor& x);
void add_fold(WorkloadBuilder& builder, const Tensor& x);
void add_scatter(WorkloadBuilder& builder, const Tensor& x);

// windows.cpp
void add_stencil(WorkloadBuilder& builder, const Tensor& x);
void add_pooling(WorkloadBuilder& builder, const Tensor& x);
void add_convolution(WorkloadBuilder& builder, const Tensor& x);
void add_winograd(WorkloadBuilder& builder, const Tensor& x);

/// A stage that holds `x` amid `fill`: `before[d]` elements of it come first in dimension d, and
/// `after[d]` last.
Tensor padded(WorkloadBuilder& builder, const Tensor& x, const Shape& before, const Shape& after,
              Expr fill);

/// The type of `x`, or one that has arithmetic if that is bool.
inline Type numeric_type(const Tensor& x) {
  return x.type == Type::Bool ? Type::I32 : x.type;
}

}  // namespace tilesmith::fuzz
