// Attention in all its forms, what goes with it, and the other fused nodes of ONNX Runtime.

#include <algorithm>

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

struct AttentionSizes {
  explicit AttentionSizes(Choices& choices)
      : batch(choices.between(1, 2)),
        shared_heads(choices.between(1, 2)),
        heads(shared_heads * choices.between(1, 2)),
        queries(choices.between(1, 5)),
        keys(choices.between(1, 6)),
        past(choices.pick({0, 0, 1, 3})),
        size(choices.pick({2, 4, 8})),
        value_size(choices.pick<int64_t>({size, size, 3})) {}

  int64_t batch;
  int64_t shared_heads;
  int64_t heads;
  int64_t queries;
  int64_t keys;  ///< Without the past.
  int64_t past;
  int64_t size;
  int64_t value_size;
};

Edge maybe_tensor(GraphBuilder& graph, Type type, const Shape& shape) {
  return graph.choices().chance(1, 2) ? graph.tensor(type, shape) : Edge();
}

/// Constants from `least` to `most`.
Edge draw_counts(GraphBuilder& graph, Type type, const Shape& shape, int64_t least, int64_t most) {
  std::vector<double> values(element_count(shape));
  for (double& value : values) value = static_cast<double>(graph.choices().between(least, most));
  return graph.numbers(type, shape, values);
}

void attention(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const AttentionSizes n(choices);
  const Type type = graph.draw_type(Float);
  const bool is_flat = choices.chance(1, 2);
  const auto heads = [&](int64_t count, int64_t length, int64_t size) {
    return graph.tensor(
        type, is_flat ? Shape{n.batch, length, count * size} : Shape{n.batch, count, length, size});
  };
  Attributes attributes;
  if (is_flat) attributes = {{"q_num_heads", n.heads}, {"kv_num_heads", n.shared_heads}};
  maybe(graph, attributes, "is_causal", draw_flag(graph));
  maybe(graph, attributes, "scale", choices.pick({0.25, 1.0}));
  maybe(graph, attributes, "softcap", choices.pick({0.0, 0.0, 2.0}));
  maybe(graph, attributes, "softmax_precision",
        int64_t{onnx_code(choices.pick({Type::F32, Type::F64}))});
  maybe(graph, attributes, "left_window_size", choices.between(-1, 3), 25);
  if (integer_or(attributes, "is_causal", 0) == 0)
    maybe(graph, attributes, "right_window_size", choices.between(-1, 3), 25);
  const size_t outputs = choices.pick({1, 1, 3, 4});
  if (outputs == 4) maybe(graph, attributes, "qk_matmul_output_mode", choices.between(0, 3));

  const int64_t total = n.past + n.keys;
  const int64_t covered =
      graph.opset() >= 24 && choices.chance(1, 4) ? choices.between(1, total) : total;
  const Shape mask = joined(graph.draw_narrower({n.batch, n.heads}), {n.queries, covered});
  std::vector inputs = {heads(n.heads, n.queries, n.size), heads(n.shared_heads, n.keys, n.size),
                        heads(n.shared_heads, n.keys, n.value_size),
                        maybe_tensor(graph, choices.pick({type, Type::Bool}), mask)};
  for (const int64_t size : {n.size, n.value_size})
    inputs.push_back(n.past > 0 ? graph.tensor(type, {n.batch, n.shared_heads, n.past, size})
                                : Edge());
  if (graph.opset() >= 24 && n.past == 0 && outputs == 1 && choices.chance(1, 2))
    inputs.push_back(draw_counts(graph, Type::I64, {n.batch}, 0, covered));
  graph.add(op, inputs, attributes, outputs);
}

void rotary_embedding(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const AttentionSizes n(choices);
  const bool is_standard = op == "RotaryEmbedding";
  const Type type = graph.draw_type(Float);
  const int64_t pairs = choices.between(1, n.size / 2);
  Attributes attributes = {{"num_heads", n.heads}};
  if (2 * pairs < n.size || choices.chance(1, 2)) attributes["rotary_embedding_dim"] = 2 * pairs;
  maybe(graph, attributes, "interleaved", draw_flag(graph));
  const Edge x = graph.tensor(type, choices.pick<Shape>({{n.batch, n.heads, n.queries, n.size},
                                                         {n.batch, n.queries, n.heads * n.size}}));
  const bool has_positions = !is_standard || choices.chance(1, 2);
  const Shape cache = has_positions ? Shape{8, pairs} : Shape{n.batch, n.queries, pairs};
  std::vector inputs = {x, graph.weights(type, cache), graph.weights(type, cache)};
  if (has_positions) {
    const bool is_offset = !is_standard && choices.chance(1, 3);
    inputs.insert(is_standard ? inputs.end() : inputs.begin() + 1,
                  is_offset ? draw_counts(graph, Type::I64, {1}, 0, 3)
                            : draw_counts(graph, Type::I64, {n.batch, n.queries}, 0, 7));
  }
  graph.add(op, inputs, attributes);
}

void tensor_scatter(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge cache = graph.operand({Any, 2, 5, false});
  const int64_t axis = choices.between(1, cache.rank() - 1);
  const bool is_circular = choices.chance(1, 2);
  Shape shape = cache.shape;
  shape[axis] = choices.between(1, shape[axis]);
  const int64_t latest = is_circular ? 3 * cache.shape[axis] : cache.shape[axis] - shape[axis];
  const Edge starts =
      choices.chance(3, 4) ? draw_counts(graph, Type::I64, {shape[0]}, 0, latest) : Edge();
  graph.add(op, {cache, graph.tensor(cache.type, shape), starts},
            {{"axis", choices.chance(1, 2) ? axis : axis - cache.rank()},
             {"mode", is_circular ? "circular" : "linear"}});
}

void reverse_sequence(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Any, 2, 5, false});
  const int64_t time = graph.choices().between(0, 1);
  graph.add(op, {x, draw_counts(graph, Type::I64, {x.shape[1 - time]}, 0, x.shape[time])},
            {{"time_axis", time}, {"batch_axis", 1 - time}});
}

Attributes draw_padded_attention(GraphBuilder& graph, const AttentionSizes& n) {
  Attributes attributes = {{"num_heads", n.heads}};
  maybe(graph, attributes, "unidirectional", draw_flag(graph));
  maybe(graph, attributes, "scale", graph.choices().pick({0.0, 0.25}));
  maybe(graph, attributes, "mask_filter_value", graph.choices().pick({-3.0, -100.0}));
  return attributes;
}

/// For `total` keys, in each of its forms.
Edge draw_padding_mask(GraphBuilder& graph, const AttentionSizes& n, int64_t total,
                       bool may_have_starts) {
  const auto all = static_cast<double>(total);
  switch (graph.choices().below(5)) {
    case 0: return draw_counts(graph, Type::I32, {n.batch}, 1, total);
    case 1: return draw_counts(graph, Type::I32, {n.batch, total}, 0, 1);
    case 2: return draw_counts(graph, Type::I32, {n.batch, n.queries, total}, 0, 1);
    default:
      if (!may_have_starts || graph.choices().chance(1, 2)) return {};
      return graph.numbers(Type::I32, {2 * n.batch},
                           joined(std::vector(n.batch, all), {all - 1, 0}));
  }
}

void projecting_attention(GraphBuilder& graph, std::string_view op) {
  const AttentionSizes n(graph.choices());
  const int64_t total = n.past + n.queries;
  const bool is_quantized = op.ends_with("QAttention");
  const int64_t hidden = n.heads * n.size;
  const int64_t values = is_quantized || n.past > 0 ? hidden : n.heads * n.value_size;
  const int64_t columns = (2 * hidden) + values;
  Attributes attributes = draw_padded_attention(graph, n);
  if (values != hidden) attributes["qkv_hidden_sizes"] = Integers{hidden, hidden, values};
  const Edge x = graph.tensor(is_quantized ? Type::U8 : Type::F32, {n.batch, n.queries, 5});
  const Edge w = graph.weights(is_quantized ? draw_byte(graph) : Type::F32, {5, columns});
  const Edge bias = graph.weights(Type::F32, {columns});
  const Edge mask = draw_padding_mask(graph, n, total, true);
  const Edge past =
      n.past > 0 ? graph.tensor(Type::F32, {2, n.batch, n.heads, n.past, n.size}) : Edge();
  const size_t outputs = n.past > 0 ? 2 : 1;
  if (!is_quantized) {
    graph.add(
        op,
        {x, w, bias, mask, past,
         n.past > 0 ? Edge() : maybe_tensor(graph, Type::F32, {1, n.heads, n.queries, total})},
        attributes, outputs);
    return;
  }
  const Shape each = graph.choices().pick({Shape(), Shape{columns}});
  graph.add(op,
            {x, w, bias, draw_scale(graph), graph.numbers(Type::F32, each, {0.003, 0.0011}), mask,
             maybe_tensor(graph, x.type, {}), maybe_tensor(graph, w.type, each), past},
            attributes, outputs);
}

void multi_head_attention(GraphBuilder& graph, std::string_view op) {
  AttentionSizes n(graph.choices());
  const Attributes attributes = draw_padded_attention(graph, n);
  if (integer_or(attributes, "unidirectional", 0) == 1 && n.queries > 1) n.keys = n.queries;
  const int64_t total = n.past + n.keys;
  const bool is_cached = n.past == 0 && graph.choices().chance(1, 3);
  const auto heads = [&](int64_t length, int64_t size) {
    return graph.tensor(Type::F32, {n.batch, n.heads, length, size});
  };
  const auto flat = [&](int64_t length, int64_t size) {
    return graph.tensor(Type::F32, {n.batch, length, n.heads * size});
  };
  const int64_t value_size = n.past > 0 || is_cached ? n.size : n.value_size;
  graph.add(
      op,
      {flat(n.queries, n.size), is_cached ? heads(n.keys, n.size) : flat(n.keys, n.size),
       is_cached ? heads(n.keys, n.size) : flat(n.keys, value_size),
       maybe_tensor(graph, Type::F32, {n.heads * ((2 * n.size) + value_size)}),
       draw_padding_mask(graph, n, total, false),
       maybe_tensor(graph, Type::F32, {n.batch, 1, n.queries, total}),
       n.past > 0 ? heads(n.past, n.size) : Edge(), n.past > 0 ? heads(n.past, n.size) : Edge()},
      attributes, n.past > 0 ? 3 : 1);
}

void group_query_attention(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  AttentionSizes n(choices);
  n.size = 16;
  // Several new positions after a past are for one sequence only.
  if (n.past > 0 && n.queries > 1) n.batch = 1;
  const int64_t total = n.past + n.queries;
  const auto flat = [&](int64_t heads) {
    return graph.tensor(Type::F32, {n.batch, n.queries, heads * n.size});
  };
  std::vector inputs = choices.chance(1, 3)
                           ? std::vector{flat(n.heads + (2 * n.shared_heads)), Edge(), Edge()}
                           : std::vector{flat(n.heads), flat(n.shared_heads), flat(n.shared_heads)};
  const auto past = [&] {
    return n.past > 0 ? graph.tensor(Type::F32, {n.batch, n.shared_heads, n.past, n.size}) : Edge();
  };
  inputs = joined(
      inputs, {past(), past(), draw_counts(graph, Type::I32, {n.batch}, n.queries - 1, total - 1),
               draw_counts(graph, Type::I32, {}, total, total)});
  Attributes attributes = {{"num_heads", n.heads}, {"kv_num_heads", n.shared_heads}};
  maybe(graph, attributes, "scale", choices.pick({0.0, 0.5}));
  maybe(graph, attributes, "softcap", choices.pick({0.0, 2.0}));
  maybe(graph, attributes, "local_window_size", choices.pick<int64_t>({-1, 1, 2}));
  if (choices.chance(1, 2)) {
    attributes["do_rotary"] = int64_t{1};
    maybe(graph, attributes, "rotary_interleaved", draw_flag(graph));
    inputs = joined(inputs,
                    {graph.weights(Type::F32, {total, 8}), graph.weights(Type::F32, {total, 8})});
  }
  graph.add(op, inputs, attributes, 3);
}

void fused_activation(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Float, 1});
  Attributes attributes;
  if (op.ends_with("QuickGelu"))
    maybe(graph, attributes, "alpha", graph.choices().pick({1.0, 0.5}));
  const bool has_bias =
      op.ends_with("BiasGelu") || (op.ends_with("FastGelu") && graph.choices().chance(1, 2));
  graph.add(op, {x, has_bias ? graph.weights(x.type, {x.shape.back()}) : Edge()}, attributes);
}

void skip_normalization(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Float, 2, 3, false});
  const Shape row = {x.shape.back()};
  Attributes attributes;
  maybe(graph, attributes, "epsilon", graph.choices().pick({1e-3, 0.25}));
  std::vector inputs = {x, graph.tensor(x.type, x.shape), graph.weights(x.type, row),
                        maybe_tensor(graph, x.type, row)};
  if (!op.contains("Simplified")) inputs.push_back(maybe_tensor(graph, x.type, row));
  graph.add(op, inputs, attributes);
}

void embed_and_normalize(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Shape ids = {choices.between(1, 2), choices.between(1, 6)};
  const int64_t hidden = choices.pick({4, 7, 16});
  const bool has_segments = choices.chance(2, 3);
  const auto table = [&](int64_t rows) { return graph.weights(Type::F32, {rows, hidden}); };
  Attributes attributes;
  maybe(graph, attributes, "epsilon", choices.pick({1e-3, 0.25}));
  graph.add(op,
            {draw_counts(graph, Type::I32, ids, 0, 8),
             has_segments ? draw_counts(graph, Type::I32, ids, 0, 1) : Edge(), table(9), table(6),
             has_segments ? table(2) : Edge(), graph.weights(Type::F32, {hidden}),
             graph.weights(Type::F32, {hidden}),
             choices.chance(2, 3) ? draw_counts(graph, Type::I32, ids, 0, 1) : Edge(),
             choices.chance(1, 3) ? draw_counts(graph, Type::I32, ids, 0, 5) : Edge()},
            attributes, choices.between(2, 3));
}

void fused_matmul(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Shape batch = choices.pick<Shape>({{}, {2}, {2, 3}});
  const int64_t depth = choices.between(1, 9);
  Attributes attributes;
  maybe(graph, attributes, "alpha", choices.pick({0.125, -3.0}));
  const auto factor = [&](const std::string& letter, Shape matrix) {
    maybe(graph, attributes, "trans" + letter, draw_flag(graph));
    if (!batch.empty()) maybe(graph, attributes, "transBatch" + letter, draw_flag(graph));
    if (integer_or(attributes, "trans" + letter, 0) == 1) std::ranges::reverse(matrix);
    const bool moves_batch = integer_or(attributes, "transBatch" + letter, 0) == 1;
    return graph.tensor(Type::F32, moves_batch ? joined(joined({matrix[0]}, batch), {matrix[1]})
                                               : joined(batch, matrix));
  };
  const std::vector inputs = {factor("A", {choices.between(1, 5), depth}),
                              factor("B", {depth, choices.between(1, 17)})};
  graph.add(op, inputs, attributes);
}

constexpr auto transformer_table = std::to_array<Recipe>({
    {"Attention", attention, 23, 5},
    {"ReverseSequence", reverse_sequence, 10},
    {"RotaryEmbedding", rotary_embedding, 23},
    {"TensorScatter", tensor_scatter, 24},
    {"com.microsoft.Attention", projecting_attention, 7, 1},
    {"com.microsoft.BiasGelu", fused_activation, 7, 1},
    {"com.microsoft.EmbedLayerNormalization", embed_and_normalize, 7, 1},
    {"com.microsoft.FastGelu", fused_activation, 7, 1},
    {"com.microsoft.FusedMatMul", fused_matmul, 7, 1},
    {"com.microsoft.Gelu", fused_activation, 7, 1},
    {"com.microsoft.GroupQueryAttention", group_query_attention, 7, 1},
    {"com.microsoft.MultiHeadAttention", multi_head_attention, 7, 1},
    {"com.microsoft.QAttention", projecting_attention, 7, 1},
    {"com.microsoft.QuickGelu", fused_activation, 7, 1},
    {"com.microsoft.RotaryEmbedding", rotary_embedding, 7, 1},
    {"com.microsoft.SkipLayerNormalization", skip_normalization, 7, 1},
    {"com.microsoft.SkipSimplifiedLayerNormalization", skip_normalization, 7, 1},
});

}  // namespace

std::span<const Recipe> transformer_recipes() {
  return transformer_table;
}

}  // namespace tilesmith::fuzz
