// The steps that all forms of attention share. Heads are [batch, head, position, element].
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// [batch, position, heads * elements] as heads, and back.
Value split_heads(NodeContext& node, const Value& x, const Extent& heads);
Value merge_heads(NodeContext& node, const Value& x);

/// The positions of `past`, if there is one, and then those of `x`.
Value after_past(NodeContext& node, const std::optional<Value>& past, const Value& x);

/// [batch, head, query, key], in f32 at least. Runs of query heads may share a head of `keys`.
/// Without a `scale`, it is one over the root of a head's size.
Value attention_scores(NodeContext& node, const Value& queries, const Value& keys,
                       std::optional<double> scale);
/// Squeezed softly into (-cap, cap), if `cap` is positive.
Value soft_capped(NodeContext& node, const Value& scores, double cap);

/// Which keys a query sees, from how far before and after its own position. -1 is no limit.
struct KeyWindow {
  int64_t before = -1;
  int64_t after = -1;

  /// `ahead` is the key's position less the query's.
  Expr holds(Expr ahead) const;
};

/// `score` where a key is seen, and otherwise minus infinity.
Expr hidden_unless(Expr is_seen, Expr score);

/// The softmax over the keys. A query that sees no key gets zeros.
Value attention_weights(NodeContext& node, const Value& scores);
/// As heads, in the type of `weights`.
Value weighted_values(NodeContext& node, const Value& weights, const Value& values);

struct Rotation {
  Value cos;  ///< [batch, position, pair], where the batch may be 1.
  Value sin;
  bool is_interleaved;  ///< A pair is two neighbours, and not one element of each half.
};

/// Turns the leading pairs of each head. `x` is heads, or [batch, position, heads * elements].
Value rotated(NodeContext& node, const Value& x, const Extent& heads, const Rotation& rotation);

}  // namespace tilesmith
