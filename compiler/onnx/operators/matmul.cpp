// let Product[i<1, j<10]: f32 = sum(k<64; A[i, k] * B[j, k])
// output Y[i<1, j<10]: f32 = Product[i, j] + C[j]

#include <fmt/format.h>

#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/quantization.h"

namespace tilesmith {
namespace {

InputError mismatch(const Value& a, const Value& b) {
  return InputError(fmt::format("{} cannot be multiplied by {}", to_string(a), to_string(b)));
}

Expr scaled(Expr value, double factor) {
  if (factor == 1) return value;
  if (is_float(value.type())) return value * literal_like(value, factor);
  if (factor != std::floor(factor) || std::abs(factor) > INT32_MAX) {
    throw InputError("for integers, only a whole `alpha` and `beta` are supported");
  }
  return value * static_cast<int64_t>(factor);
}

template <class T>
std::vector<T> transposed_if(bool transposed, std::vector<T> items) {
  if (transposed) std::swap(items[items.size() - 2], items.back());
  return items;
}

Outputs gemm(NodeContext& node) {
  const Value a = node.input(0, Domain::Number);
  const Value b = node.input_like(1, 0);
  const bool a_transposed = node.flag("transA") && a.rank() > 1;
  const bool b_transposed = node.flag("transB");
  const double alpha = node.real("alpha", 1);
  const double beta = node.real("beta", 1);
  // Since opset 29, A need not be a matrix.
  if (b.rank() != 2 || (node.opset() < 29 ? a.rank() != 2 : a.rank() == 0)) throw mismatch(a, b);
  const Extents a_shape = transposed_if(a_transposed, a.shape);
  const Extents b_shape = transposed_if(b_transposed, b.shape);
  if (!equate(a_shape.back(), b_shape[0])) throw mismatch(a, b);

  Extents shape = a_shape;
  shape.back() = b_shape[1];
  const Value sum = node.reduce(shape, Reducer::Sum, {b_shape[0]}, [&](Indices i, Indices r) {
    return a[transposed_if(a_transposed, joined(slice_of(i, 0, i.size() - 1), {r[0]}))] *
           b[transposed_if(b_transposed, std::vector{r[0], i.back()})];
  });

  std::optional<Value> c;
  if (node.has_input(2)) c = node.input_like(2, 0);
  // As in BLAS, not even a NaN in C gets through a `beta` of 0.
  if (beta == 0) c.reset();
  if (!c && alpha == 1) return {sum};
  return {node.compute(shape, [&](Indices i) {
    const Expr term = scaled(sum[i], alpha);
    return c ? term + scaled(broadcast(*c, shape, i), beta) : term;
  })};
}

/// NumPy's: the leading axes broadcast, and a vector gives the result no axis.
Outputs product(NodeContext& node, const Value& a, const Value& b) {
  if (a.rank() == 0 || b.rank() == 0) throw mismatch(a, b);
  const bool has_rows = a.rank() > 1;
  const bool has_columns = b.rank() > 1;
  const Extents a_batch = slice_of(a.shape, 0, has_rows ? a.rank() - 2 : 0);
  const Extents b_batch = slice_of(b.shape, 0, has_columns ? b.rank() - 2 : 0);
  const Extent depth = a.shape.back();
  if (!equate(depth, b.shape[b_batch.size()])) throw mismatch(a, b);

  const Extents batch = broadcast_shape(a_batch, b_batch);
  Extents shape = batch;
  if (has_rows) shape.push_back(a.shape[a_batch.size()]);
  if (has_columns) shape.push_back(b.shape.back());
  return {node.reduce(shape, Reducer::Sum, {depth}, [&](Indices i, Indices r) {
    std::vector<Expr> in_a = broadcast_indices(a_batch, batch, i);
    std::vector<Expr> in_b = broadcast_indices(b_batch, batch, i);
    if (has_rows) in_a.push_back(i[batch.size()]);
    in_a.push_back(r[0]);
    in_b.push_back(r[0]);
    if (has_columns) in_b.push_back(i.back());
    return a[in_a] * b[in_b];
  })};
}

Outputs matmul(NodeContext& node) {
  const Value a = node.input(0, Domain::Number);
  return product(node, a, node.input_like(1, 0));
}

Outputs matmul_integer(NodeContext& node) {
  const Value a = centered(node, 0, -2);
  return product(node, a, centered(node, 1, -1));
}

using enum OnnxOperator::Halves;

constexpr auto matmul_family = std::to_array<OnnxOperator>({
    {"Gemm", gemm, InF32},
    {"MatMul", matmul, InF32},
    {"MatMulInteger", matmul_integer},
});

}  // namespace

std::span<const OnnxOperator> matmul_operators() {
  return matmul_family;
}

}  // namespace tilesmith
