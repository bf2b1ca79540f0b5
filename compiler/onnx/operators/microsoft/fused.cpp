// What ONNX Runtime's optimizer fuses, taken apart again: the graph passes find their own fusions.

#include <fmt/core.h>

#include <algorithm>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// `x`, plus the input at `place` if there is one.
Value plus_input(NodeContext& node, const Value& x, size_t place) {
  if (!node.has_input(place)) return x;
  const Value sum = node.apply("Add", {x, node.input(place)});
  if (equate(sum.shape, x.shape)) return sum;
  throw InputError(
      fmt::format("{} does not broadcast to {}", to_string(node.input(place)), to_string(x)));
}

template <bool by_tanh>
Outputs biased_gelu(NodeContext& node) {
  return {node.apply("Gelu", {plus_input(node, node.input(0), 1)},
                     {{"approximate", by_tanh ? "tanh" : "none"}})};
}

Outputs quick_gelu(NodeContext& node) {
  return {node.apply("Swish", {node.input(0)}, {{"alpha", node.real("alpha", 1.702)}})};
}

Attributes small_epsilon(NodeContext& node) {
  return {{"epsilon", node.real("epsilon", 1e-12)}};
}

/// Outputs 1 and 2 are statistics, which only training uses.
template <bool is_centered>
Outputs skip_normalization(NodeContext& node) {
  require_rank(node.input(1), 1);
  const Value sum = plus_input(node, plus_input(node, node.input(0), 1), is_centered ? 4 : 3);
  const Value y =
      is_centered ? node.apply("LayerNormalization", {sum, node.input(2), node.optional_input(3)},
                               small_epsilon(node))
                  : node.apply("RMSNormalization", {sum, node.input(2)}, small_epsilon(node));
  return {y, {}, {}, sum};
}

Outputs simplified_normalization(NodeContext& node) {
  return {node.apply("RMSNormalization", {node.input(0), node.input(1)},
                     node.attributes({"axis", "epsilon", "stash_type"})),
          {}};
}

Outputs embed_and_normalize(NodeContext& node) {
  node.ignore("mask_index_type");  // It says whether output 1 is used.
  const Value words = node.input(0, Domain::Integer);
  require_exact_rank(words, "input_ids", 2);
  const auto embedded = [&](size_t table, const Value& ids) {
    require_exact_rank(node.input(table), "embedding", 2);
    return node.widened(node.apply("Gather", {node.input(table, Domain::Float), ids}));
  };
  const Value positions =
      node.has_input(8)
          ? node.input(8)
          : node.compute({words.shape[1]}, [](Indices i) { return cast(Type::I32, i[0]); });
  Value sum = embedded(2, words);
  sum = node.apply("Add", {sum, embedded(3, positions)});
  if (node.has_input(1) || node.has_input(4))
    sum = node.apply("Add", {sum, embedded(4, node.input(1))});
  const Value y = node.apply("LayerNormalization",
                             {sum, node.widened(node.input(5)), node.widened(node.input(6))},
                             small_epsilon(node));

  const std::optional<Value> mask = node.optional_input(7, Domain::Integer);
  if (mask) require_shape(*mask, "mask", words.shape);
  const Value lengths =
      node.reduce({words.shape[0]}, Reducer::Sum, {words.shape[1]}, [&](Indices i, Indices r) {
        return cast(Type::I32,
                    mask ? eq((*mask)[std::array{i[0], r[0]}], 1) : node.arena().boolean(false));
      });
  const Type type = node.input(2).type;
  return {node.converted(y, type), lengths, node.converted(sum, type)};
}

/// `transBatch` moves the first axis to just before the last, and then `trans` swaps the last two.
Value arranged_factor(NodeContext& node, size_t place, const std::string& letter) {
  Value x = node.input(place, Domain::Float);
  const bool moves_batch = node.flag("transBatch" + letter);
  const bool transposes = node.flag("trans" + letter);
  if (x.rank() < 2 || (!moves_batch && !transposes)) return x;
  Integers order = first_axes(x.rank());
  if (moves_batch) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (transposes) std::swap(order[x.rank() - 2], order.back());
  return node.apply("Transpose", {x}, {{"perm", order}});
}

Outputs fused_matmul(NodeContext& node) {
  const Value y =
      node.apply("MatMul", {arranged_factor(node, 0, "A"), arranged_factor(node, 1, "B")});
  const double alpha = node.real("alpha", 1);
  if (alpha == 1) return {y};
  return {node.compute(y.shape, [&](Indices i) { return y[i] * literal_like(y[i], alpha); })};
}

using enum OnnxOperator::Halves;

constexpr auto microsoft_fused_family = std::to_array<OnnxOperator>({
    {"com.microsoft.BiasGelu", biased_gelu<false>, InF32},
    {"com.microsoft.EmbedLayerNormalization", embed_and_normalize},
    {"com.microsoft.FastGelu", biased_gelu<true>, InF32},
    {"com.microsoft.FusedMatMul", fused_matmul, InF32},
    {"com.microsoft.Gelu", biased_gelu<false>, InF32},
    {"com.microsoft.QuickGelu", quick_gelu},
    {"com.microsoft.SkipLayerNormalization", skip_normalization<true>, InF32},
    {"com.microsoft.SkipSimplifiedLayerNormalization", skip_normalization<false>, InF32},
    // ONNX Runtime puts this one into ONNX's own domain.
    {"SimplifiedLayerNormalization", simplified_normalization},
});

}  // namespace

std::span<const OnnxOperator> microsoft_fused_operators() {
  return microsoft_fused_family;
}

}  // namespace tilesmith
