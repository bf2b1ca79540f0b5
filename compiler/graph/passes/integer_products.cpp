// Makes a product of quantized tensors a sum of u8 times i8, which dot-product instructions take.
// The zero points and the scales move out of the sum.
//
// let A[i<8, k<64]: f32 = f32(i32(X[i, k]) - i32(XZero[])) * XScale[]
// let B[k<64, j<16]: f32 = f32(i32(W[k, j])) * WScale[j]
// output Y[i<8, j<16]: f32 = sum(k<64; A[i, k] * B[k, j])
//   ->
// let Y_products[i<8, j<16]: i32 = sum(k<64; i32(X[i, k]) * i32(W[k, j]))
// let Y_weight_sums[j<16]: i32 = sum(k<64; i32(W[k, j]))
// output Y[i<8, j<16]: f32 =
//     f32(Y_products[i, j] - i32(XZero[]) * Y_weight_sums[j]) * (XScale[] * WScale[j])
//
// Bytes of the other sign are shifted by 128, with their zero point. Padding becomes the zero
// point. A sum that could overflow stays as it is, so the integers are exact, and only what was a
// sum of floats rounds differently: less often.

#include <algorithm>

#include "graph/dependencies.h"
#include "graph/grouped_terms.h"
#include "graph/passes.h"
#include "graph/quantized.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

constexpr int64_t bytes_a_lane = 4;
/// A term adds at most 255 * 128 to the products, and as much to the correction for the data's zero
/// point. With a zero point for the weights too, the bound is twice that.
constexpr int64_t most_byte_terms = 32768;

/// The byte of type `to` that lies as far above that type's least value.
Expr shifted_to(Type to, Expr byte) {
  if (byte.type() == to) return byte;
  return cast(to, cast(Type::I32, byte) + (lowest(to) - lowest(byte.type())));
}

/// One side of a quantized product.
struct ByteFactor {
  Definition bytes;  ///< Over the axes of the tensor that it read.
  Expr zero;         ///< These two are over the axes of the sum. Null for 0.
  Expr scale;        ///< Null for integers.
};

std::optional<ByteFactor> byte_factor(Expr load, Type type, const Definition& sum,
                                      const TensorTable& known) {
  const Tensor& tensor = *known.at(load.tensor());
  if (tensor.role != Role::Let) return std::nullopt;
  Arena& arena = load.arena();
  const std::vector<Axis>& axes = tensor.definition->axes;
  const std::optional<Quantized> found = quantized_in(tensor.at(arena, variables_of(axes)), known);
  if (!found) return std::nullopt;

  const Type stored = found->bytes.type();
  const Expr stored_zero = found->zero ? found->zero : arena.integer(stored, 0);
  const Expr zero = shifted_to(type, stored_zero);
  const auto in_sum = [&](Expr value) { return value_at({.axes = axes, .value = value}, load); };
  const auto can_move_out = [&](Expr value) {
    const auto is_read = [&](Expr var) { return contains(value, var); };
    const auto is_summed = [&](const Axis& term) { return contains(in_sum(value), term.var); };
    return std::ranges::none_of(sum.reduction_axes, is_summed) &&
           (!found->inside || std::ranges::none_of(variables_in(found->inside), is_read));
  };
  if (!can_move_out(zero) || (found->scale && !can_move_out(found->scale))) return std::nullopt;

  ByteFactor factor = {.bytes = {.axes = axes, .value = shifted_to(type, found->bytes)}};
  if (found->inside) factor.bytes.value = select(found->inside, factor.bytes.value, zero);
  if (!is_always(stored_zero, lowest(stored) - lowest(type), known))
    factor.zero = cast(Type::I32, in_sum(zero));
  if (found->scale) factor.scale = in_sum(found->scale);
  return factor;
}

/// Appends to `result` what the new value of the tensor reads, and returns that value.
Expr from_bytes(const Tensor& tensor, const GroupedTerms& terms, const ByteFactor& data,
                const ByteFactor& weights, Workload& result) {
  const Definition& sum = *tensor.definition;
  const std::string& name = tensor.name.str();
  const auto let_sum = [&](const char* suffix, std::vector<Axis> axes, std::vector<Axis> over,
                           Expr term) {
    const std::vector<Expr> at = variables_of(axes);
    result.tensors.push_back(define(result.arena->tensor(name + suffix), Role::Let,
                                    {std::move(axes), Reducer::Sum, std::move(over), term}));
    return result.tensors.back().at(*result.arena, at);
  };
  const auto total = [&](const char* suffix, Expr term) {
    std::vector<Axis> axes = sum.axes;
    // An axis that can be empty may be all that keeps the term in bounds.
    std::erase_if(axes, [&](const Axis& axis) {
      return !contains(term, axis.var) && Analyzer().bounds(axis.length()).min > 0;
    });
    return let_sum(suffix, std::move(axes), sum.reduction_axes, term);
  };
  const Expr a = cast(Type::I32, add_copy(result, name + "_data", terms.data(data.bytes)));
  const Expr b = cast(Type::I32, add_copy(result, name + "_bytes", terms.weights(weights.bytes)));
  const Expr weight_sums =
      data.zero ? total("_weight_sums", weights.zero ? b - weights.zero : b) : Expr();
  const Expr data_sums = weights.zero ? total("_data_sums", a) : Expr();
  Expr steps = let_sum("_products", sum.axes, terms.reduction_axes(), a * b);
  if (data.zero) steps = steps - (data.zero * weight_sums);
  if (weights.zero) steps = steps - (weights.zero * data_sums);
  return data.scale ? cast(Type::F32, steps) * (data.scale * weights.scale) : steps;
}

std::optional<Expr> as_integer_product(const Tensor& tensor, const Workload& model,
                                       const TensorTable& known, Workload& result) {
  const Definition& sum = *tensor.definition;
  const std::optional<Product> product = product_in(sum);
  if (!product || product->data.type() != tensor.type || product->weights.type() != tensor.type)
    return std::nullopt;
  const auto data = byte_factor(product->data, Type::U8, sum, known);
  const auto weights = byte_factor(product->weights, Type::I8, sum, known);
  const auto terms = data && weights ? GroupedTerms::of(model, sum, bytes_a_lane) : std::nullopt;
  if (!terms || element_count(extents_of(terms->reduction_axes())) >
                    most_byte_terms / (weights->zero ? 2 : 1))
    return std::nullopt;
  return from_bytes(tensor, *terms, *data, *weights, result);
}

}  // namespace

Workload multiply_bytes(Workload model) {
  Workload result = {.arena = model.arena};
  TensorTable known;
  for (const Tensor& tensor : model.tensors) {
    const auto value =
        tensor.definition ? as_integer_product(tensor, model, known, result) : std::nullopt;
    result.tensors.push_back(tensor);
    if (value)
      result.tensors.back().definition = {.axes = tensor.definition->axes, .value = *value};
    known.emplace(tensor.name, &tensor);
  }
  model.tensors = std::move(result.tensors);
  return model;
}

}  // namespace tilesmith
