#include "graph/grouped_terms.h"

#include <algorithm>

#include "analysis/unit_stride.h"
#include "graph/dependencies.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {

namespace {

constexpr int64_t fewest_channels_last = 8;

/// With a dimension for each of the `axes` that the index of one depends on. So `A[x * 2 + r]`
/// becomes `B[x, r]`.
FactorCopy unfolded(FactorCopy copy, size_t dimension, std::span<const Axis> axes) {
  Arena& arena = copy.load.arena();
  std::vector<Axis>& own = copy.elements.axes;
  std::vector<Expr> indices(copy.load.operands().begin(), copy.load.operands().end());
  const Expr index = indices[dimension];
  const Expr replaced = own[dimension].var;
  own.erase(own.begin() + static_cast<ptrdiff_t>(dimension));
  indices.erase(indices.begin() + static_cast<ptrdiff_t>(dimension));
  Substitution renamed;
  for (Axis axis : axes) {
    if (!contains(index, axis.var)) continue;
    indices.push_back(axis.var);
    axis.var = renamed[axis.var] = arena.var("u" + std::to_string(own.size()));
    own.push_back(axis);
  }
  copy.elements.value = substitute(copy.elements.value, {{replaced, substitute(index, renamed)}});
  copy.load = arena.load(copy.load.tensor(), copy.load.type(), indices);
  return copy;
}

}  // namespace

std::optional<GroupedTerms> GroupedTerms::of(const Workload& model, const Definition& sum,
                                             int64_t group) {
  const std::optional<Product> product = product_in(sum);
  if (!product || sum.value.op() != Op::Mul || work_of(sum) == 0 ||
      !open_shape_of(sum.reduction_axes).empty())
    return std::nullopt;
  const auto shares_data = [&](const Axis& axis) {
    return axis.extent > 1 && !axis.open && contains(product->weights, axis.var) &&
           !contains(product->data, axis.var);
  };
  if (std::ranges::none_of(sum.axes, shares_data)) return std::nullopt;

  std::optional<GroupedTerms> best;
  double least_growth = 2;
  const size_t count = sum.reduction_axes.size();
  // The first and then the last are likeliest to be contiguous already.
  for (size_t turn = 0; turn < count; ++turn) {
    const size_t place = (count - turn) % count;
    const Axis& axis = sum.reduction_axes[place];
    const int64_t whole = ceil_div(axis.extent, group) * group;
    const auto walks = [&](Expr load) {
      const std::optional<size_t> dimension = dimension_walked_by(load, axis.var);
      const OpenShape& lengths = model[load.tensor()].open_shape;
      return dimension && (lengths.empty() || lengths[*dimension].is_const());
    };
    const double growth = static_cast<double>(whole) / static_cast<double>(axis.extent);
    // With open sizes, the data's capacity may be near the most that a tensor can have.
    const int64_t most_growth = is_float(sum.value.type()) ? whole : 2;
    if (whole > axis.extent &&
        element_count(model[product->data.tensor()].shape) > max_elements / most_growth)
      continue;
    // The added weights are zeros only if the axis is all of their dimension.
    const auto weights = product->weights.operands();
    const auto own = std::ranges::find(weights, axis.var);
    if (growth >= least_growth || !walks(product->data) || !walks(product->weights) ||
        own == weights.end() ||
        model[product->weights.tensor()].shape[own - weights.begin()] != axis.extent)
      continue;
    least_growth = growth;
    best.emplace();
    best->product_ = *product;
    best->sum_axes_ = sum.axes;
    std::ranges::copy(sum.reduction_axes, std::back_inserter(best->sum_axes_));
    best->terms_ = sum.reduction_axes;
    best->terms_[place].extent = whole;
    best->var_ = axis.var;
    best->added_ = whole - axis.extent;
    // So many channels will be stored last, whichever axis is picked here.
    if (axis.extent >= fewest_channels_last) break;
  }
  return best;
}

FactorCopy GroupedTerms::lengthened(Definition elements, Expr load) const {
  if (added_ > 0) {
    Axis& axis = elements.axes[*dimension_walked_by(load, var_)];
    elements.value = select(lt(axis.var, axis.extent), elements.value, 0);
    axis.extent += added_;
  }
  return {std::move(elements), load};
}

FactorCopy GroupedTerms::data(Definition elements) const {
  FactorCopy copy = {std::move(elements), product_.data};
  // The added terms would read real data, and a weight of zero still spreads an infinity.
  if (added_ > 0 && is_float(copy.elements.value.type()))
    copy = unfolded(copy, *dimension_walked_by(copy.load, var_), sum_axes_);
  copy = lengthened(copy.elements, copy.load);
  const auto place = static_cast<ptrdiff_t>(*dimension_walked_by(copy.load, var_));
  std::vector<Axis>& axes = copy.elements.axes;
  std::vector<Expr> indices(copy.load.operands().begin(), copy.load.operands().end());
  std::rotate(axes.begin() + place, axes.begin() + place + 1, axes.end());
  std::rotate(indices.begin() + place, indices.begin() + place + 1, indices.end());
  copy.load = with_operands(copy.load, indices);
  return copy;
}

FactorCopy GroupedTerms::weights(Definition elements) const {
  return lengthened(std::move(elements), product_.weights);
}

Expr add_copy(Workload& model, const std::string& name, const FactorCopy& copy) {
  const Expr value = copy.elements.value;
  if (value.op() == Op::Load &&
      std::ranges::equal(value.operands(), variables_of(copy.elements.axes)))
    return value_at(copy.elements, copy.load);
  model.tensors.push_back(define(model.arena->tensor(name), Role::Let, copy.elements));
  return model.tensors.back().at(*model.arena, copy.load.operands());
}

}  // namespace tilesmith
