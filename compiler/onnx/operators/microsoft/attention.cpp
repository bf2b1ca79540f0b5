// ONNX Runtime's forms of attention. They differ from ONNX's own in how their operands are packed,
// and in their masks.

#include "onnx/operators/attention.h"

#include <fmt/format.h>

#include <algorithm>

#include "onnx/operators.h"
#include "onnx/operators/gather.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reshape.h"

namespace tilesmith {
namespace {

/// Something of the queries, of the keys and of the values.
using Triple = std::array<Value, 3>;

/// Refuses the attributes among `names` that are not 0.
void require_unset(NodeContext& node, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (node.flag(name)) throw InputError(fmt::format("`{}` is not supported", name));
  }
}

int64_t head_count(NodeContext& node, const std::string& name = "num_heads") {
  const int64_t heads = required(node.attribute<int64_t>(name), name);
  if (heads < 1 || heads > INT32_MAX) throw InputError(fmt::format("`{}` is {}", name, heads));
  return heads;
}

/// A `scale` of 0 stands for the default.
std::optional<double> given_scale(NodeContext& node) {
  const double scale = node.real("scale", 0);
  return scale == 0 ? std::nullopt : std::optional(scale);
}

/// Cuts the last axis.
Triple cut_in_three(NodeContext& node, const Value& x, const Extents& sizes) {
  const auto fits = [](const Extent& size) {
    return size.most() > 0 && size.most() <= max_elements;
  };
  if (sizes.size() != 3 || !std::ranges::all_of(sizes, fits) || x.rank() == 0 ||
      !equate(sizes[0] + sizes[1] + sizes[2], x.shape.back())) {
    throw InputError(
        fmt::format("{} does not split into [{}]", to_string(x), fmt::join(sizes, ", ")));
  }
  Triple parts;
  Extent start = 0;
  for (size_t part = 0; part < parts.size(); start += sizes[part++]) {
    parts[part] = node.compute(
        joined(slice_of(x.shape, 0, x.rank() - 1), {sizes[part]}),
        [&](Indices i) { return x[with_index(i, x.rank() - 1, plus(i.back(), start))]; });
  }
  return parts;
}

/// Whether a padding mask keeps the key of the score at `i`. It lists where each sequence ends, and
/// then perhaps where each starts. Or else it has a flag for each key, or for each query and key.
Expr is_kept(const Value& mask, const Extents& scores, Indices i) {
  const Extent batch = scores[0];
  if (mask.rank() == 2) return gt(broadcast(mask, {batch, scores[3]}, std::array{i[0], i[3]}), 0);
  if (mask.rank() == 3)
    return gt(broadcast(mask, {batch, scores[2], scores[3]}, std::array{i[0], i[2], i[3]}), 0);
  const Expr key = cast(mask.type, i[3]);
  if (batch != 0 && mask.shape == Extents{2 * batch})
    return both(lt(key, mask[i.first(1)]), ge(key, mask[std::array{i[0] + batch}]));
  if (equate(mask.shape, {batch})) return lt(key, mask[i.first(1)]);
  throw InputError(fmt::format("the mask {} is not supported", to_string(mask)));
}

/// `heads` have their past in them, which is `past` long. Padding is not hidden, but outweighed.
Value attend_with_padding(NodeContext& node, const Triple& heads, const Extent& past,
                          const std::optional<Value>& mask, const std::optional<Value>& bias) {
  const double penalty = node.real("mask_filter_value", -10000);
  // A lone query is the newest position, and sees all keys.
  const KeyWindow window = {
      .after = node.flag("unidirectional") && heads[0].shape[2].most() > 1 ? 0 : -1};
  if (window.after == 0 && !equate(heads[1].shape[2], past + heads[0].shape[2]))
    throw InputError("`unidirectional` is not supported unless each query has a key of its own");
  const Value scores = attention_scores(node, heads[0], heads[1], given_scale(node));
  const Value masked = node.compute(scores.shape, [&](Indices i) {
    Expr score = scores[i];
    if (bias) score = score + as_type(scores.type, broadcast(*bias, scores.shape, i));
    if (mask)
      score = select(is_kept(*mask, scores.shape, i), score, score + literal_like(score, penalty));
    return hidden_unless(window.holds(plus(i[3] - i[2], -past)), score);
  });
  return merge_heads(node, weighted_values(node, attention_weights(node, masked), heads[2]));
}

/// `projected` has the queries, keys and values side by side. `past` has the last two stacked.
Outputs self_attention(NodeContext& node, const Value& projected, const std::optional<Value>& mask,
                       const std::optional<Value>& past, const std::optional<Value>& bias) {
  require_unset(node, {"do_rotary", "past_present_share_buffer"});
  node.ignore("rotary_embedding_dim");
  require_exact_rank(projected, "input", 3);
  const std::optional<Integers> widths = node.attribute<Integers>("qkv_hidden_sizes");
  Triple heads = cut_in_three(node, projected,
                              widths ? as_extents(*widths) : Extents(3, projected.shape[2] / 3));
  for (Value& part : heads) part = split_heads(node, part, head_count(node));
  if (past) {
    require_exact_rank(*past, "past", 5);
    require_shape(*past, "past", joined({2}, slice_of(past->shape, 1)));
    for (const int64_t part : {0, 1}) {
      const Value earlier = node.compute(slice_of(past->shape, 1), [&](Indices i) {
        return (*past)[joined({node.arena().index(part)}, slice_of(i, 0))];
      });
      heads[part + 1] = after_past(node, earlier, heads[part + 1]);
    }
  }
  const Value y = attend_with_padding(node, heads, past ? past->shape[3] : 0, mask, bias);
  if (!node.has_output(1)) return {y};
  const auto stackable = [&](const Value& part) {
    return reshaped(node, part, joined({1}, part.shape));
  };
  return {y,
          node.apply("Concat", {stackable(heads[1]), stackable(heads[2])}, {{"axis", int64_t{0}}})};
}

Outputs projecting_attention(NodeContext& node) {
  Value projected = node.apply("MatMul", {node.input(0, Domain::Float), node.input(1)});
  if (node.has_input(2)) projected = node.apply("Add", {projected, node.input(2)});
  return self_attention(node, projected, node.optional_input(3, Domain::Integer),
                        node.optional_input(4), node.optional_input(5));
}

Outputs quantized_attention(NodeContext& node) {
  const Value projected =
      node.apply("com.microsoft.MatMulIntegerToFloat",
                 {node.input(0), node.input(1), node.input(3), node.input(4),
                  node.optional_input(6), node.optional_input(7), node.input(2)});
  Outputs outputs = self_attention(node, projected, node.optional_input(5, Domain::Integer),
                                   node.optional_input(8), std::nullopt);
  outputs[0] = node.converted(outputs[0], projected.type);
  return outputs;
}

Outputs multi_head_attention(NodeContext& node) {
  if (!node.has_input(2)) throw InputError("packed keys and values are not supported");
  Triple heads = {node.input(0, Domain::Float), node.input_like(1, 0), node.input_like(2, 0)};
  require_exact_rank(heads[0], "query", 3);
  require_rank(heads[2], 3);
  std::optional<Triple> biases;
  if (node.has_input(3)) {
    const Extent width = heads[2].shape.back() * (heads[2].rank() == 4 ? heads[2].shape[1] : 1);
    biases = cut_in_three(node, node.input(3), {heads[0].shape[2], heads[0].shape[2], width});
  }
  for (size_t part = 0; part < heads.size(); ++part) {
    // Keys and values that come as heads are a cache, and have their bias in them.
    if (heads[part].rank() == 4) continue;
    if (biases) heads[part] = node.apply("Add", {heads[part], (*biases)[part]});
    heads[part] = split_heads(node, heads[part], head_count(node));
  }
  const Extent fresh = heads[1].shape[2];
  heads[1] = after_past(node, node.optional_input(6), heads[1]);
  heads[2] = after_past(node, node.optional_input(7), heads[2]);
  return {attend_with_padding(node, heads, heads[1].shape[2] - fresh,
                              node.optional_input(4, Domain::Integer), node.optional_input(5)),
          heads[1],
          heads[2],
          {}};
}

/// By the angles that the caches at `place` and after it hold for `positions`.
Rotation rotation_at(NodeContext& node, size_t place, const Value& positions, bool is_interleaved) {
  require_shape(node.input(place + 1), "sin_cache", node.input(place).shape);
  const auto angles = [&](size_t cache) {
    return node.apply("Gather", {node.input(cache, Domain::Float), positions});
  };
  return {angles(place), angles(place + 1), is_interleaved};
}

/// [batch, position]: `length` positions from each of `starts` on.
Value positions_from(NodeContext& node, const Value& starts, const Extent& length) {
  return node.compute({starts.shape[0], length},
                      [&](Indices i) { return starts[i.first(1)] + cast(starts.type, i[1]); });
}

Outputs microsoft_rotary_embedding(NodeContext& node) {
  require_unset(node, {"is_packed_batching"});
  if (node.real("scale", 1) != 1) throw InputError("`scale` is not supported");
  const Value x = node.input(0, Domain::Float);
  require_rank(x, 3);
  Value positions = node.input(1, Domain::Integer);
  if (positions.rank() < 2)
    positions = positions_from(
        node,
        reshaped(node,
                 node.compute({}, [&](Indices) { return scalar_in(positions, "position_ids"); }),
                 {1}),
        x.shape[x.rank() - 2]);
  require_exact_rank(node.input(2), "cos_cache", 2);
  const int64_t turned = 2 * node.input(2).shape[1].fixed();
  const int64_t heads = node.integer("num_heads", 0);
  Extent asked = node.integer("rotary_embedding_dim", 0);
  if (asked == 0 && x.rank() == 4) asked = x.shape[3];
  if (asked == 0) asked = heads > 0 ? x.shape.back() / heads : turned;
  if (!equate(asked, turned)) {
    throw InputError(
        fmt::format("the angles {} do not turn {} elements", to_string(node.input(2)), asked));
  }
  return {rotated(node, x, heads != 0 || turned == 0 ? heads : x.shape.back() / turned,
                  rotation_at(node, 2, positions, node.flag("interleaved")))};
}

/// A cache of `capacity` positions: the past up to each sequence's start, then `fresh`, then zeros.
Value extended_cache(NodeContext& node, const std::optional<Value>& past, const Value& fresh,
                     const Value& starts, const Extent& capacity) {
  const Extent length = fresh.shape[2];
  if (past)
    require_shape(*past, "past", {fresh.shape[0], fresh.shape[1], past->shape[2], fresh.shape[3]});
  return node.compute({fresh.shape[0], fresh.shape[1], capacity, fresh.shape[3]}, [&](Indices i) {
    const Expr step = i[2] - clamped_index(starts[i.first(1)], capacity);
    const auto read = [&](const Value& from, Expr position) {
      return from[with_index(i, 2, clamped_index(position, from.shape[2]))];
    };
    const Expr newer = select(both(ge(step, 0), lt(step, length)), read(fresh, step), 0);
    return past && past->shape[2] != 0 ? select(lt(step, 0), read(*past, i[2]), newer) : newer;
  });
}

Outputs group_query_attention(NodeContext& node) {
  require_unset(node, {"qk_output", "sliding_window_cache"});
  if (node.integer("smooth_softmax", 0) == 1) throw InputError("`smooth_softmax` is not supported");
  const int64_t query_heads = head_count(node);
  const int64_t shared_heads = head_count(node, "kv_num_heads");
  const Value first = node.input(0, Domain::Float);
  require_exact_rank(first, "query", 3);
  const Extent length = first.shape[1];
  if (!ensure_at_most(1, length)) throw InputError("it has no query");
  const Extent size = first.shape[2] / (query_heads + (2 * shared_heads));
  Triple heads = node.has_input(1)
                     ? Triple{first, node.input_like(1, 0), node.input_like(2, 0)}
                     : cut_in_three(node, first,
                                    {query_heads * size, shared_heads * size, shared_heads * size});
  for (size_t part = 0; part < heads.size(); ++part) {
    heads[part] = split_heads(node, heads[part], part == 0 ? query_heads : shared_heads);
    require_shape(heads[part], "key",
                  {first.shape[0], heads[part].shape[1], length, heads[0].shape[3]});
  }

  // `seqlens_k` has each sequence's last position. A first prompt is padded at its end instead.
  const Value given = node.converted(node.input(5, Domain::Integer), Type::I64);
  if (!equate(element_count(given.shape), first.shape[0]))
    require_shape(given, "seqlens_k", {first.shape[0]});
  const Value lasts = reshaped(node, given, {first.shape[0]});
  const Extent total =
      node.extent_of(scalar_in(node.input(6, Domain::Integer), "total_sequence_length"));
  if (!ensure_at_most(length, total))
    throw InputError(fmt::format("`total_sequence_length` is below {}", length));
  check_picks(node, lasts, {total});
  const Value starts = node.compute(
      lasts.shape, [&](Indices n) { return min(max(lasts[n] - (length - 1), 0), total - length); });
  const bool is_interleaved = node.flag("rotary_interleaved");
  if (node.flag("do_rotary")) {
    const Rotation rotation =
        rotation_at(node, 7, positions_from(node, starts, length), is_interleaved);
    for (const size_t part : {0, 1}) heads[part] = rotated(node, heads[part], 0, rotation);
  }
  for (const size_t part : {1, 2}) {
    std::optional<Value> past;
    if (node.has_input(part + 2)) {
      past = node.input_like(part + 2, 0);
      require_exact_rank(*past, "past", 4);
      allow_empty(past->shape[2]);
    }
    heads[part] =
        extended_cache(node, past, heads[part], starts, max(total, past ? past->shape[2] : 0));
  }

  const int64_t reach = node.integer("local_window_size", -1);
  const KeyWindow window = {.before = reach > 0 ? reach - 1 : -1,
                            .after = node.flag("causal", true) ? 0 : -1};
  const Value scores = soft_capped(
      node, attention_scores(node, heads[0], heads[1], given_scale(node)), node.real("softcap", 0));
  const Value masked = node.compute(scores.shape, [&](Indices i) {
    const Expr ahead = i[3] - i[2] - clamped_index(starts[i.first(1)], total);
    return hidden_unless(both(window.holds(ahead), le(cast(Type::I64, i[3]), lasts[i.first(1)])),
                         scores[i]);
  });
  const Value y =
      merge_heads(node, weighted_values(node, attention_weights(node, masked), heads[2]));
  return {node.converted(y, first.type), heads[1], heads[2], {}};
}

using enum OnnxOperator::Halves;

constexpr auto microsoft_attention_family = std::to_array<OnnxOperator>({
    {"com.microsoft.Attention", projecting_attention, InF32},
    {"com.microsoft.GroupQueryAttention", group_query_attention},
    {"com.microsoft.MultiHeadAttention", multi_head_attention, InF32},
    {"com.microsoft.QAttention", quantized_attention},
    {"com.microsoft.RotaryEmbedding", microsoft_rotary_embedding},
});

}  // namespace

std::span<const OnnxOperator> microsoft_attention_operators() {
  return microsoft_attention_family;
}

}  // namespace tilesmith
