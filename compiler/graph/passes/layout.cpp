// Stores the result of a convolution with its channels last, where a vector of them is contiguous,
// and likewise what is computed from it. Inputs and outputs keep their layout.
//
// let Sum[f<16, x<8]: f32 = sum(c<4, r<3; X[c, x + r] * W[f, c, r])
// let Pool[f<16, x<4]: f32 = maximum(r<2; Sum[f, x * 2 + r])
//   ->
// let Sum[x<8, f<16]: f32 = sum(c<4, r<3; X[c, x + r] * W[f, c, r])
// let Pool[x<4, f<16]: f32 = maximum(r<2; Sum[x * 2 + r, f])

#include <algorithm>

#include "graph/passes.h"
#include "graph/product.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// Fewer would leave most of a vector idle.
constexpr int64_t fewest_channels = 8;

/// For each tensor that has moved, where its channels were.
using Moves = std::map<TensorName, size_t>;

template <class T>
std::vector<T> moved_last(std::vector<T> items, size_t place) {
  std::rotate(items.begin() + place, items.begin() + place + 1, items.end());
  return items;
}

/// Any kind of convolution. Quantized weights are widened as they are read, and so are no plain
/// load.
std::optional<Product> convolved(const Definition& definition) {
  if (definition.reducer != Reducer::Sum || definition.reduction_axes.size() < 2 || definition.step)
    return std::nullopt;
  // A norm's sum of scaled elements has one factor for all its terms.
  const auto has_taps = [&](Expr weights) {
    return std::ranges::any_of(definition.reduction_axes,
                               [&](const Axis& term) { return contains(weights, term.var); }) ||
           element_count(extents_of(definition.reduction_axes)) == 1;
  };
  if (const std::optional<Product> plain = product_in(definition))
    return has_taps(plain->weights) ? plain : std::nullopt;
  const Expr term = definition.value;
  const bool slides_weights = term.op() == Op::Mul && term[0].op() == Op::Load &&
                              !definition.axes.empty() &&
                              !contains(term[1], definition.axes.back().var) && has_taps(term[1]);
  return slides_weights ? std::optional(Product{term[0], term[1]}) : std::nullopt;
}

/// The axis of a convolution's filters, if neighbouring filters read the same data or neighbouring
/// data. With one filter for each group of several channels they do neither.
std::optional<size_t> filter_axis(const Definition& definition) {
  const auto [data, weights] = *convolved(definition);
  for (size_t axis = definition.axes.size(); axis-- > 0;) {
    const auto [filter, count, open] = definition.axes[axis];
    if (!contains(weights, filter)) continue;
    bool is_divided = false;
    for_each_node(data, [&](Expr e) { is_divided |= e.op() == Op::FloorDiv && e[0] == filter; });
    const bool is_grouped =
        contains(data, filter) && std::ranges::count(data.operands(), filter) == 0 && !is_divided;
    return count >= fewest_channels && !is_grouped ? std::optional(axis) : std::nullopt;
  }
  return std::nullopt;
}

/// The one axis of `definition` that walks the channels of a tensor that has moved.
std::optional<size_t> inherited_axis(const Definition& definition, const Moves& moves) {
  for (const Expr load : loads_in(definition.value)) {
    if (!moves.contains(load.tensor())) continue;
    const auto walks = [&](const Axis& axis) {
      return contains(load[moves.at(load.tensor())], axis.var);
    };
    if (std::ranges::count_if(definition.axes, walks) != 1) continue;
    const auto axis = std::ranges::find_if(definition.axes, walks);
    if (axis->extent >= fewest_channels) return axis - definition.axes.begin();
  }
  return std::nullopt;
}

Moves choose_moves(const Workload& model) {
  // A convolution that stays as it is runs along its rows, and so needs them contiguous. One
  // without a window turns them as it packs them.
  std::set<TensorName> pinned;
  for (const Tensor& tensor : model.tensors) {
    if (!tensor.definition || !convolved(*tensor.definition)) continue;
    const Shape terms = extents_of(tensor.definition->reduction_axes);
    if (!filter_axis(*tensor.definition) && element_count(terms) > terms[0])
      pinned.insert(convolved(*tensor.definition)->data.tensor());
  }
  Moves moves;
  for (const Tensor& tensor : model.tensors) {
    // The order of a scan's axes says which elements it may read.
    if (tensor.role != Role::Let || tensor.definition->step || pinned.contains(tensor.name))
      continue;
    const Definition& definition = *tensor.definition;
    const auto axis =
        convolved(definition) ? filter_axis(definition) : inherited_axis(definition, moves);
    if (axis) moves.emplace(tensor.name, *axis);
  }
  return moves;
}

}  // namespace

Workload move_channels_last(Workload model) {
  const Moves moves = choose_moves(model);
  for (Tensor& tensor : model.tensors) {
    if (!tensor.definition) continue;
    Definition& definition = *tensor.definition;
    definition.value = transform(definition.value, [&](Expr e) {
      if (e.op() != Op::Load || !moves.contains(e.tensor())) return e;
      const std::vector<Expr> indices(e.operands().begin(), e.operands().end());
      return with_operands(e, moved_last(indices, moves.at(e.tensor())));
    });
    if (!moves.contains(tensor.name)) continue;
    definition.axes = moved_last(definition.axes, moves.at(tensor.name));
    tensor.shape = extents_of(definition.axes);
    tensor.open_shape = open_shape_of(definition.axes);
  }
  return model;
}

}  // namespace tilesmith
