// What a slip in a graph pass would leave behind. Each model stays valid, so that only its values
// give it away.
#include <algorithm>

#include "fuzz/plants/catalog.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

template <Expr (*Change)(Expr)>
void each_part(Tensor& tensor, const Workload& /*model*/) {
  tensor.definition->value = transform(tensor.definition->value, Change);
}

/// An average divides by its whole window, padding and all.
void count_padding(Tensor& tensor, const Workload& /*model*/) {
  Expr& term = tensor.definition->value;
  if (tensor.definition->reducer == Reducer::Sum && term.op() == Op::Cast && !term.reads_memory())
    term = term.arena().number(term.type(), 1);
}

/// `X[e // 4, e % 4]` reads in Fortran's order.
void reshape_by_columns(Tensor& tensor, const Workload& model) {
  tensor.definition->value = transform(tensor.definition->value, [&](Expr e) {
    if (e.op() != Op::Load) return e;
    std::vector<Expr> at(e.operands().begin(), e.operands().end());
    for (size_t i = 0; i + 1 < at.size(); ++i) {
      if (at[i].op() != Op::FloorDiv || at[i + 1] != make(Op::FloorMod, at[i].operands())) continue;
      const Shape& shape = model[e.tensor()].shape;
      if (shape[i] == 0 || !at[i][1].is(shape[i + 1])) continue;
      const Expr offset = at[i][0];
      at[i] = floormod(offset, shape[i]);
      at[i + 1] = floordiv(offset, shape[i]);
    }
    return with_operands(e, at);
  });
}

Expr round_place_to_nearest(Expr e) {
  const bool is_place = e.op() == Op::Cast && e.type() == Type::I64 && e[0].op() == Op::Floor &&
                        e[0].type() == Type::F64;
  return is_place ? cast(Type::I64, make(Op::Rint, {e[0][0]})) : e;
}

/// A slice that runs backwards never reaches the first element.
Expr stop_short_of_start(Expr e) {
  const bool runs_backwards = e.type() == Type::Index && e.op() == Op::Add && e[1].is_const() &&
                              e[1].int_value() > 0 && e[0].op() == Op::Mul && e[0][1].is_const() &&
                              e[0][1].int_value() < 0;
  return runs_backwards ? max(e, 1) : e;
}

/// A softmax over several axes sums over the last ones only.
void sum_one_row(Tensor& tensor, const Workload& model) {
  Definition& sum = *tensor.definition;
  if (sum.reducer != Reducer::Sum || sum.reduction_axes.size() < 2 || sum.value.op() != Op::Load)
    return;
  const std::optional<Definition>& power = model[sum.value.tensor()].definition;
  int64_t& rows = sum.reduction_axes[0].extent;
  if (power && power->value.op() == Op::Exp) rows = std::min<int64_t>(rows, 1);
}

void leave_bias_unscaled(Tensor& tensor, const Workload& /*model*/) {
  Expr& value = tensor.definition->value;
  if (tensor.name.str().ends_with("_bias") && value.op() == Op::Add && value[0].op() == Op::Mul)
    value = value[0][0] + value[1];
}

/// Once the channels are last, the odd one out of them is computed as its neighbour.
void lose_odd_channel(Tensor& tensor, const Workload& /*model*/) {
  Definition& moved = *tensor.definition;
  if (std::ranges::is_sorted(moved.axes, {}, [](const Axis& axis) { return axis.var.name(); }))
    return;
  const auto [channel, count, open] = moved.axes.back();
  if (count > 1 && count % 2 == 1)
    moved.value = substitute(moved.value, {{channel, min(channel, count - 2)}});
}

}  // namespace

std::vector<PlantedFault> graph_faults() {
  using enum PlantedFault::Fires;
  using After = GraphCorruption;
  return {
      {"unscaled-bias", WhereStepsMeet, After{"batch-norm-folding", leave_bias_unscaled}},
      {"average-counts-padding",
       AtBoundary,
       After{"dead-nodes", count_padding},
       {"onnx/ceil-mode-window-starts-in-padding"}},
      {"reshape-by-columns",
       Broadly,
       After{"common-nodes", reshape_by_columns},
       {"onnx/reshape-zero-copies-a-dimension"}},
      {"resize-to-nearest",
       Broadly,
       After{"dead-nodes", each_part<round_place_to_nearest>},
       {"onnx/resize-by-a-fraction"}},
      {"slice-stops-short",
       AtBoundary,
       After{"common-nodes", each_part<stop_short_of_start>},
       {"onnx/slice-backwards-past-the-start"}},
      {"softmax-of-one-row",
       Broadly,
       After{"common-nodes", sum_one_row},
       {"onnx/softmax-11-flattens"}},
      {"odd-channel-lost", AtBoundary, After{"layout", lose_odd_channel}},
  };
}

}  // namespace tilesmith::fuzz
