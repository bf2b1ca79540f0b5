// let Score[n<1, h<4, q<8, k<8]: f32 = sum(e<16; Query[n, h, q, e] * Key[n, h // 2, k, e])
// let Masked[n<1, h<4, q<8, k<8]: f32 = select(k - q <= 0, Score[n, h, q, k], -inf)
// let Weight[n<1, h<4, q<8, k<8]: f32 = ...   # The softmax over k.
// output Y[n<1, h<4, q<8, e<16]: f32 = sum(k<8; Weight[n, h, q, k] * Value[n, h // 2, k, e])

#include "onnx/operators/attention.h"

#include <fmt/format.h>

#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reduction.h"
#include "onnx/operators/reshape.h"

namespace tilesmith {
namespace {

/// [batch, position, heads * elements] as [batch, position, heads, elements].
Value with_head_axis(NodeContext& node, const Value& x, const Extent& heads) {
  if (x.rank() != 3 || !divides(heads, x.shape[2]))
    throw InputError(fmt::format("{} does not split into {} heads", to_string(x), heads));
  return reshaped(node, x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads});
}

Value with_middle_axes_swapped(NodeContext& node, const Value& x) {
  return node.apply("Transpose", {x}, {{"perm", Integers{0, 2, 1, 3}}});
}

/// The head of `shared` that serves `head`, one of `heads`.
Expr serving_head(Expr head, const Extent& heads, const Value& shared) {
  if (shared.shape[1] == heads) return head;
  if (!divides(shared.shape[1], heads))
    throw InputError(fmt::format("{} heads cannot share those of {}", heads, to_string(shared)));
  return floordiv(head, heads / shared.shape[1]);
}

/// The input at `place` as heads. The attribute `count` says how many one of rank 3 has.
Value heads_of(NodeContext& node, size_t place, const std::string& count) {
  Value x = node.input(place, Domain::Float);
  const std::optional<int64_t> heads = node.attribute<int64_t>(count);
  if (x.rank() == 3) return split_heads(node, x, required(heads, count));
  if (x.rank() == 4 && (!heads || equate(*heads, x.shape[1]))) return x;
  throw InputError(
      fmt::format("input {} is {}, which does not fit `{}`", place, to_string(x), count));
}

KeyWindow read_key_window(NodeContext& node) {
  KeyWindow window;
  if (node.opset() >= 25)
    window = {node.integer("left_window_size", -1), node.integer("right_window_size", -1)};
  if (window.before < -1 || window.after < -1) throw InputError("a window's size is below -1");
  if (node.flag("is_causal")) window.after = 0;
  return window;
}

/// Applies `attn_mask`, `nonpad_kv_seqlen` and the window. `past` keys precede the first query.
Value masked_scores(NodeContext& node, const Value& scores, const Extent& past) {
  const KeyWindow window = read_key_window(node);
  const std::optional<Value> mask = node.optional_input(3);
  const std::optional<Value> lengths =
      node.opset() >= 24 ? node.optional_input(6, Domain::Integer) : std::nullopt;
  if (lengths) require_shape(*lengths, "nonpad_kv_seqlen", {scores.shape[0]});
  if (lengths && node.has_input(4)) throw InputError("it has both `nonpad_kv_seqlen` and a past");
  // A mask may end before the keys do. Only before opset 24 does a last axis of 1 broadcast.
  Extents covered = scores.shape;
  if (mask && mask->rank() > 0 &&
      (node.opset() >= 24 || (mask->shape.back() != 1 && !mask->shape.back().is_open())))
    covered[3] = min(covered[3], mask->shape.back());
  return node.compute(scores.shape, [&](Indices i) {
    Expr score = scores[i];
    Expr is_seen = window.holds(plus(i[3] - i[2], -past));
    if (lengths) {
      const Expr length = clamped_index((*lengths)[i.first(1)], max_elements);
      is_seen = both(window.holds(i[3] - i[2] - length + scores.shape[2]), lt(i[3], length));
    }
    const bool is_short = covered != scores.shape;
    if (is_short) is_seen = both(is_seen, lt(i[3], covered[3]));
    if (mask && covered[3] != 0) {
      const Expr given =
          broadcast(*mask, covered, with_index(i, 3, is_short ? min(i[3], covered[3] - 1) : i[3]));
      if (mask->type == Type::Bool) {
        is_seen = both(is_seen, given);
      } else {
        score = score + as_type(score.type(), given);
      }
    }
    return hidden_unless(is_seen, score);
  });
}

Outputs attention(NodeContext& node) {
  const Value queries = heads_of(node, 0, "q_num_heads");
  if (node.has_input(4) != node.has_input(5))
    throw InputError("it has only one of `past_key` and `past_value`");
  const Value new_keys = heads_of(node, 1, "kv_num_heads");
  const Value keys = after_past(node, node.optional_input(4), new_keys);
  const Value values = after_past(node, node.optional_input(5), heads_of(node, 2, "kv_num_heads"));
  const int64_t shown = node.integer("qk_matmul_output_mode", 0);
  if (shown < 0 || shown > 3)
    throw InputError(fmt::format("`qk_matmul_output_mode` is {}, and not from 0 to 3", shown));

  Outputs stages = {attention_scores(node, queries, keys, node.attribute<double>("scale"))};
  if (node.type("softmax_precision", Type::F32) == Type::F64)
    stages[0] = node.converted(stages[0], Type::F64);
  // Opsets 23 and 24 were released with the mask as stage 1 and the cap as stage 2. A node of
  // theirs gets that order if, by those numbers, it asks for the scores that enter the softmax.
  const double cap = node.real("softcap", 0);
  const bool masks_first = node.opset() < 25 && shown == (cap > 0 ? 2 : 1);
  for (const bool masks : {masks_first, !masks_first}) {
    stages.push_back(masks ? masked_scores(node, stages.back(), keys.shape[2] - new_keys.shape[2])
                           : soft_capped(node, stages.back(), cap));
  }
  stages.push_back(attention_weights(node, stages.back()));
  const Value y = node.converted(weighted_values(node, stages.back(), values), queries.type);
  return {node.input(0).rank() == 3 ? merge_heads(node, y) : y, keys, values,
          node.converted(stages[shown], queries.type)};
}

Outputs rotary_embedding(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const auto angles = [&](size_t place) {
    const Value cache = node.input_like(place, 0);
    return node.has_input(3) ? node.apply("Gather", {cache, node.input(3)}) : cache;
  };
  const Rotation rotation = {angles(1), angles(2), node.flag("interleaved")};
  const int64_t heads = node.integer("num_heads", 0);
  const Value y = rotated(node, x, heads, rotation);
  const int64_t asked = node.integer("rotary_embedding_dim", 0);
  const Extent turned = asked != 0 ? asked : x.shape.back() / (x.rank() == 3 ? heads : 1);
  if (!equate(turned, 2 * rotation.cos.shape[2])) {
    throw InputError(
        fmt::format("the angles {} do not turn {} elements", to_string(rotation.cos), turned));
  }
  return {y};
}

constexpr auto attention_family = std::to_array<OnnxOperator>({
    {"Attention", attention},
    {"RotaryEmbedding", rotary_embedding},
});

}  // namespace

Value split_heads(NodeContext& node, const Value& x, const Extent& heads) {
  return with_middle_axes_swapped(node, with_head_axis(node, x, heads));
}

Value merge_heads(NodeContext& node, const Value& x) {
  return reshaped(node, with_middle_axes_swapped(node, x),
                  {x.shape[0], x.shape[2], x.shape[1] * x.shape[3]});
}

Value after_past(NodeContext& node, const std::optional<Value>& past, const Value& x) {
  return past ? node.apply("Concat", {past, x}, {{"axis", int64_t{2}}}) : x;
}

Value attention_scores(NodeContext& node, const Value& queries, const Value& keys,
                       std::optional<double> scale) {
  const Extent size = queries.shape[3];
  require_shape(keys, "key", {queries.shape[0], keys.shape[1], keys.shape[2], size});
  const Value wide = node.widened(queries);
  const Value scaled = node.compute(wide.shape, [&](Indices i) {
    return wide[i] * literal_like(wide[i], scale ? *scale : 1 / std::sqrt(size.fixed()));
  });
  const Value others = node.converted(keys, wide.type);
  const Extents shape = joined(slice_of(queries.shape, 0, 3), {keys.shape[2]});
  return node.reduce(shape, Reducer::Sum, {size}, [&](Indices i, Indices r) {
    return scaled[with_index(i, 3, r[0])] *
           others[std::array{i[0], serving_head(i[1], shape[1], keys), i[3], r[0]}];
  });
}

Value soft_capped(NodeContext& node, const Value& scores, double cap) {
  if (!(cap > 0)) return scores;
  return node.compute(scores.shape, [&](Indices i) {
    const Expr limit = literal_like(scores[i], cap);
    return make(Op::Tanh, {quotient(scores[i], limit)}) * limit;
  });
}

Expr KeyWindow::holds(Expr ahead) const {
  const Expr always = ahead.arena().boolean(true);
  return both(before < 0 ? always : ge(ahead, -std::min(before, max_elements)),
              after < 0 ? always : le(ahead, std::min(after, max_elements)));
}

Expr hidden_unless(Expr is_seen, Expr score) {
  return is_seen.is(1) ? score : select(is_seen, score, literal_like(score, -HUGE_VAL));
}

Value attention_weights(NodeContext& node, const Value& scores) {
  // The softmax has the same maximum, so the two become one tensor.
  const Value peak = reduce_axes(node, scores, Reducer::Maximum, axes_between(3, 4, 4), true);
  const Value weights = node.apply("Softmax", {scores});
  return node.compute(scores.shape, [&](Indices i) {
    return select(ne(broadcast(peak, scores.shape, i), literal_like(weights[i], -HUGE_VAL)),
                  weights[i], 0);
  });
}

Value weighted_values(NodeContext& node, const Value& weights, const Value& values) {
  require_shape(values, "value",
                {weights.shape[0], values.shape[1], weights.shape[3], values.shape[3]});
  const Value wide = node.converted(values, weights.type);
  const Extents shape = joined(slice_of(weights.shape, 0, 3), {values.shape[3]});
  return node.reduce(shape, Reducer::Sum, {weights.shape[3]}, [&](Indices i, Indices r) {
    return weights[with_index(i, 3, r[0])] *
           wide[std::array{i[0], serving_head(i[1], shape[1], values), r[0], i[3]}];
  });
}

Value rotated(NodeContext& node, const Value& x, const Extent& heads, const Rotation& rotation) {
  const Value split = node.widened(x.rank() == 4 ? x : with_head_axis(node, x, heads));
  const size_t time = x.rank() == 4 ? 2 : 1;
  require_exact_rank(rotation.cos, "cos_cache", 3);
  require_shape(rotation.sin, "sin_cache", rotation.cos.shape);
  const int64_t pairs = rotation.cos.shape[2].fixed();
  if (pairs < 1 || !ensure_at_most(2 * pairs, split.shape[3])) {
    throw InputError(fmt::format("the angles {} do not fit the heads of {}",
                                 to_string(rotation.cos), to_string(x)));
  }
  const Extents angles = {split.shape[0], split.shape[time], pairs};
  const bool turns_all = 2 * pairs == split.shape[3];
  const Value y = node.compute(split.shape, [&](Indices i) {
    const Expr element = turns_all ? i[3] : min(i[3], (2 * pairs) - 1);
    const bool interleaves = rotation.is_interleaved;
    const Expr pair = interleaves ? floordiv(element, 2) : floormod(element, pairs);
    const Expr is_first = interleaves ? lt(floormod(element, 2), 1) : lt(element, pairs);
    const Expr partner = split[with_index(
        i, 3,
        interleaves ? pair * 2 + floormod(element + 1, 2) : floormod(element + pairs, 2 * pairs))];
    const auto at_pair = [&](const Value& table) {
      return as_type(split.type, broadcast(table, angles, std::array{i[0], i[time], pair}));
    };
    const Expr turned = split[i] * at_pair(rotation.cos) +
                        select(is_first, -partner, partner) * at_pair(rotation.sin);
    return as_type(x.type, turns_all ? turned : select(lt(i[3], 2 * pairs), turned, split[i]));
  });
  return reshaped(node, y, x.shape);
}

std::span<const OnnxOperator> attention_operators() {
  return attention_family;
}

}  // namespace tilesmith
