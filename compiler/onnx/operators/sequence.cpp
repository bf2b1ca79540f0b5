// Operators that treat each sequence of a batch by a length or a position of its own.
//
// output Y[n<2, t<8]: f32 = select(t - Start[n] < 3, Update[n, t - Start[n]], Cache[n, t])

#include <fmt/format.h>

#include "onnx/operators.h"
#include "onnx/operators/gather.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

Outputs reverse_sequence(NodeContext& node) {
  const Value x = node.input(0);
  const Value lengths = node.input(1, Domain::Integer);
  const size_t batch = axis_in(node.integer("batch_axis", 1), x.rank());
  const size_t time = axis_in(node.integer("time_axis", 0), x.rank());
  if (batch == time) throw InputError("`batch_axis` and `time_axis` are the same");
  require_shape(lengths, "sequence_lens", {x.shape[batch]});
  const Extent longest = x.shape[time];
  check_picks(node, lengths.shape, longest + 1, [&](Indices n) { return lengths[n]; });
  return {node.compute(x.shape, [&](Indices i) {
    const Expr length = clamped_index(lengths[i.subspan(batch, 1)], longest + 1);
    const Expr mirrored = clamped_index(length - 1 - i[time], longest);
    return select(lt(i[time], length), x[with_index(i, time, mirrored)], x[i]);
  })};
}

Outputs tensor_scatter(NodeContext& node) {
  const Value cache = node.input(0);
  const Value update = node.input_like(1, 0);
  const size_t axis = axis_in(node.integer("axis", -2), cache.rank());
  const bool is_circular = node.choice("mode", {"linear", "circular"}) == "circular";
  if (axis == 0) throw InputError("`axis` is that of the batch");
  require_exact_rank(update, "update", cache.rank());
  const Extent capacity = cache.shape[axis];
  const Extent length = update.shape[axis];
  Extents fitting = cache.shape;
  fitting[axis] = min(length, capacity);
  require_shape(update, "update", fitting);

  const Extents batch = {cache.shape[0]};
  const Value starts =
      node.has_input(2)
          ? node.converted(node.input(2, Domain::Integer), Type::I64)
          : node.compute(batch, [&](Indices) { return node.arena().integer(Type::I64, 0); });
  require_shape(starts, "write_indices", batch);
  if (length == 0) return {cache};
  if (!is_circular && node.has_input(2)) {
    check_picks(node, batch, capacity, [&](Indices n) {
      return select(both(ge(starts[n], 0), lt(starts[n], capacity)), starts[n] + (length - 1),
                    starts[n]);
    });
  }
  return {node.compute(cache.shape, [&](Indices i) {
    const Expr start = clamped_index(floormod(starts[i.first(1)], capacity), capacity);
    const Expr step = floormod(i[axis] - start, capacity);
    return select(lt(step, length), update[with_index(i, axis, min(step, length - 1))], cache[i]);
  })};
}

constexpr auto sequence_family = std::to_array<OnnxOperator>({
    {"ReverseSequence", reverse_sequence},
    {"TensorScatter", tensor_scatter},
});

}  // namespace

std::span<const OnnxOperator> sequence_operators() {
  return sequence_family;
}

}  // namespace tilesmith
