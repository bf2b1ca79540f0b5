// Gives a grouped convolution one axis for all its filters, where its data comes from another
// convolution. The layout pass then stores the channels of both last, and a vector of filters takes
// its data from as many groups as it spans.
//
// let Sum[g<8, f<4, x<8]: f32 = sum(c<4, r<3; X[g * 4 + c, x + r] * W[g, f, c, r])
//   ->
// let Flat[f<32, c<4, r<3]: f32 = W[f // 4, f % 4, c, r]
// let Sum[f<32, x<8]: f32 = sum(c<4, r<3; X[f // 4 * 4 + c, x + r] * Flat[f, c, r])

#include <algorithm>
#include <bit>

#include "arith/analyzer.h"
#include "graph/dependencies.h"
#include "graph/passes.h"
#include "graph/product.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// The place of the groups among the axes. The filters of each follow them, and are a power of two,
/// so that the groups lie alike in every vector.
std::optional<size_t> group_axis(const Definition& definition, const Product& product) {
  const std::vector<Axis>& axes = definition.axes;
  for (size_t axis = 0; axis + 1 < axes.size(); ++axis) {
    const auto [group, groups, open_groups] = axes[axis];
    const auto [filter, filters, open_filters] = axes[axis + 1];
    if (!open_groups && !open_filters && groups > 1 && filters > 1 &&
        std::has_single_bit(static_cast<uint64_t>(filters)) && contains(product.data, group) &&
        !contains(product.data, filter) && contains(product.weights, group) &&
        contains(product.weights, filter) &&
        std::ranges::count(product.data.operands(), group) == 0)
      return axis;
  }
  return std::nullopt;
}

/// Returns the flat weights, which `sum` then reads.
Tensor merge_axes(Definition& sum, const Product& product, size_t axis, TensorName weights) {
  const Axis group = sum.axes[axis];
  sum.axes.erase(sum.axes.begin() + static_cast<ptrdiff_t>(axis));
  Axis& filter = sum.axes[axis];
  const Substitution parts = {{group.var, floordiv(filter.var, filter.extent)},
                              {filter.var, floormod(filter.var, filter.extent)}};
  filter.extent *= group.extent;
  std::vector<Axis> axes = {filter};
  axes.insert(axes.end(), sum.reduction_axes.begin(), sum.reduction_axes.end());
  Tensor flat =
      define(weights, Role::Let, {.axes = axes, .value = substitute(product.weights, parts)});
  sum.value = substitute(product.data, parts) * flat.at(filter.var.arena(), variables_of(axes));
  return flat;
}

}  // namespace

Workload merge_groups(Workload model) {
  struct Merge {
    size_t axis;
    int64_t filters;
  };
  std::map<TensorName, Merge> merges;
  std::set<TensorName> after_convolution;
  std::vector<Tensor> tensors;
  for (Tensor& tensor : model.tensors) {
    if (!tensor.definition) {
      tensors.push_back(std::move(tensor));
      continue;
    }
    Definition& definition = *tensor.definition;
    definition.value = transform(definition.value, [&](Expr e) {
      if (e.op() != Op::Load || !merges.contains(e.tensor())) return e;
      const auto [axis, filters] = merges.at(e.tensor());
      std::vector<Expr> indices(e.operands().begin(), e.operands().end());
      indices[axis + 1] = Analyzer().simplify(indices[axis] * filters + indices[axis + 1]);
      indices.erase(indices.begin() + static_cast<ptrdiff_t>(axis));
      return e.arena().load(e.tensor(), e.type(), indices);
    });
    const auto follows = [&](TensorName name) { return after_convolution.contains(name); };
    const std::optional<Product> product =
        definition.reduction_axes.size() > 1 && definition.value.op() == Op::Mul
            ? product_in(definition)
            : std::nullopt;
    if (product || std::ranges::any_of(operands_of(tensor), follows))
      after_convolution.insert(tensor.name);
    const auto is_own = [&](Expr var) {
      return std::ranges::count(definition.reduction_axes, var, &Axis::var) == 0;
    };
    // A dot product of bytes needs the same data in all its lanes.
    const auto axis = product && product->data.type() == tensor.type && tensor.role == Role::Let &&
                              follows(product->data.tensor()) &&
                              std::ranges::count_if(variables_in(product->weights), is_own) == 2
                          ? group_axis(definition, *product)
                          : std::nullopt;
    if (axis) {
      merges.emplace(tensor.name, Merge{*axis, definition.axes[*axis + 1].extent});
      tensors.push_back(merge_axes(definition, *product, *axis,
                                   model.arena->tensor(tensor.name.str() + "_flat")));
      tensor = define(tensor.name, tensor.role, definition);
    }
    tensors.push_back(std::move(tensor));
  }
  model.tensors = std::move(tensors);
  return model;
}

}  // namespace tilesmith
