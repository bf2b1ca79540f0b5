// The families of stages that workloads are made of. Each adds stages that read `x`, whatever its
// type, and are valid by construction. The table in workload.cpp says what each needs of `x`.
#pragma once

#include "fuzz/generate/draft.h"

namespace tilesmith::fuzz {

// pointwise.cpp
void add_elementwise(Draft& draft, const Tensor& x);
void add_join(Draft& draft, const Tensor& x);
void add_clamp(Draft& draft, const Tensor& x);
void add_cast(Draft& draft, const Tensor& x);
void add_data_division(Draft& draft, const Tensor& x);
void add_index_arithmetic(Draft& draft, const Tensor& x);
/// A stage with a part that each of `patterns`, the left sides of rules, matches.
void add_rule_instances(Draft& draft, const Tensor& x, std::span<const Expr> patterns);

// movement.cpp
void add_transpose(Draft& draft, const Tensor& x);
void add_broadcast(Draft& draft, const Tensor& x);
void add_reshape(Draft& draft, const Tensor& x);
void add_slice(Draft& draft, const Tensor& x);
void add_padding(Draft& draft, const Tensor& x);
void add_concatenation(Draft& draft, const Tensor& x);
void add_gather(Draft& draft, const Tensor& x);
void add_scramble(Draft& draft, const Tensor& x);

// reductions.cpp
void add_reduction(Draft& draft, const Tensor& x);
void add_argmax(Draft& draft, const Tensor& x);
void add_matmul(Draft& draft, const Tensor& x);
void add_byte_dot_product(Draft& draft, const Tensor& x);
void add_tile_product(Draft& draft, const Tensor& x);
void add_softmax(Draft& draft, const Tensor& x);
void add_normalization(Draft& draft, const Tensor& x);

// windows.cpp
void add_stencil(Draft& draft, const Tensor& x);
void add_pooling(Draft& draft, const Tensor& x);
void add_convolution(Draft& draft, const Tensor& x);
void add_winograd(Draft& draft, const Tensor& x);

/// A stage that holds `x` amid `fill`: `before[d]` elements of it come first in dimension d, and
/// `after[d]` last.
Tensor padded(Draft& draft, const Tensor& x, const Shape& before, const Shape& after, Expr fill);

/// The type of `x`, or one that has arithmetic if that is bool.
inline Type numeric_type(const Tensor& x) {
  return x.type == Type::Bool ? Type::I32 : x.type;
}

}  // namespace tilesmith::fuzz
