// Stores tied weights in the panels that their product needs, where it has several rows.
//
//   let E[t<n, k<576]: f32 = W[Ids[t], k]
//   output Y[t<n, v<49152]: f32 = sum(k<576; X[t, k] * W[v, k])
// =>
//   let E[t<n, k<576]: f32 = W_panels[Ids[t] // 16, k, Ids[t] % 16]
//   let Y_panels[p<3072, t<n, v<16]: f32 = sum(k<576; X[t, k] * W_panels[p, k, v])
//   output Y[t<n, v<49152]: f32 = Y_panels[v // 16, t, v % 16]
//
// Tied weights are stored once, so no task packs a copy when it is compiled. Packing them in each
// run would take longer than the product. A single row needs no panels.

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "graph/dependencies.h"
#include "graph/fold.h"
#include "graph/passes.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// A cache line of f32.
constexpr int64_t panel_width = 16;

/// `W[v, k]`, in a sum over `k` with several rows whose last axis `v` indexes nothing else. Or
/// null.
Expr columns_read_by(const Tensor& tensor) {
  if (!tensor.definition || tensor.shape.empty() ||
      element_count(tensor.shape) <= tensor.shape.back())
    return {};
  const auto& [axes, reducer, terms, value, step] = *tensor.definition;
  if (reducer != Reducer::Sum || step || terms.size() != 1 || value.op() != Op::Mul ||
      axes.back().open || axes.back().extent <= panel_width || contains(value[0], axes.back().var))
    return {};
  const Expr load = value[1];
  return load.op() == Op::Load &&
                 std::ranges::equal(load.operands(), std::array{axes.back().var, terms[0].var})
             ? load
             : Expr();
}

std::set<TensorName> tied_to_products(const Workload& model) {
  std::set<TensorName> consts;
  std::set<TensorName> multiplied;
  std::set<TensorName> picked;
  for (const Tensor& tensor : model.tensors) {
    if (tensor.role == Role::Const) consts.insert(tensor.name);
    if (const Expr load = columns_read_by(tensor); load && consts.contains(load.tensor()))
      multiplied.insert(load.tensor());
    if (!tensor.definition || tensor.definition->reducer) continue;
    for (const TensorName operand : operands_of(tensor)) picked.insert(operand);
  }
  std::erase_if(multiplied, [&](TensorName name) { return !picked.contains(name); });
  return multiplied;
}

TensorName in_panels(Arena& arena, TensorName name) {
  return arena.tensor(name.str() + "_panels");
}

/// The last is filled up with zeros.
Tensor panels_of(Arena& arena, const Tensor& weights) {
  const std::vector<Axis> axes = axes_over(
      arena, 'i', {ceil_div(weights.shape[0], panel_width), weights.shape[1], panel_width});
  const Expr row = axes[0].var * panel_width + axes[2].var;
  const Expr element = weights.at(arena, std::array{row, axes[1].var});
  return define(in_panels(arena, weights.name), Role::Let,
                {.axes = axes, .value = select(lt(row, weights.shape[0]), element, 0)});
}

/// Returns the product by panels, and makes `product` a copy of that.
Tensor product_by_panels(Arena& arena, Tensor& product, Expr columns) {
  Definition by_panels = *product.definition;
  const Axis column = by_panels.axes.back();
  const Axis panel = {arena.var("panel"), ceil_div(column.extent, panel_width)};
  by_panels.axes.back().extent = panel_width;
  by_panels.axes.insert(by_panels.axes.begin(), panel);
  by_panels.value =
      by_panels.value[0] * arena.load(in_panels(arena, columns.tensor()), columns.type(),
                                      std::array{panel.var, columns[1], column.var});
  std::vector<Expr> place = variables_of(by_panels.axes);
  place.front() = floordiv(column.var, panel_width);
  place.back() = floormod(column.var, panel_width);
  Tensor sums = define(in_panels(arena, product.name), Role::Let, std::move(by_panels));
  product.definition = {.axes = product.definition->axes, .value = sums.at(arena, place)};
  return sums;
}

}  // namespace

Workload store_tied_weights_in_panels(Workload model) {
  const std::set<TensorName> tied = tied_to_products(model);
  if (tied.empty()) return model;
  Arena& arena = *model.arena;
  const auto read_panels = [&](Tensor& tensor) {
    tensor.definition->value = transform(tensor.definition->value, [&](Expr e) {
      if (e.op() != Op::Load || !tied.contains(e.tensor())) return e;
      return arena.load(in_panels(arena, e.tensor()), e.type(),
                        std::array{floordiv(e[0], panel_width), e[1], floormod(e[0], panel_width)});
    });
  };
  Folder folder;
  for (Tensor& tensor : std::exchange(model.tensors, {})) {
    if (const Expr columns = columns_read_by(tensor); columns && tied.contains(columns.tensor()))
      read_panels(model.tensors.emplace_back(product_by_panels(arena, tensor, columns)));
    if (tensor.definition) read_panels(tensor);
    model.tensors.push_back(std::move(tensor));
    if (!tied.contains(model.tensors.back().name)) continue;
    model.tensors.push_back(panels_of(arena, model.tensors.back()));
    folder.fold(model, model.tensors.size() - 1);
    model.tensors.erase(model.tensors.end() - 2);
  }
  return model;
}

}  // namespace tilesmith
