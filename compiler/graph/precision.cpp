#include "graph/precision.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/constant_nests.h"
#include "graph/dependencies.h"
#include "graph/grouped_terms.h"
#include "graph/model.h"
#include "graph/passes.h"
#include "ir/flushed.h"
#include "ir/sizes.h"
#include "support/error.h"

namespace tilesmith {
namespace {

constexpr int64_t halves_a_lane = 2;

class ProductRounder {
 public:
  explicit ProductRounder(const Workload& model) : model_(model), result_{.arena = model.arena} {}

  Workload run() && {
    for (Tensor tensor : model_.tensors) {
      const auto is_weight = [&](TensorName name) { return weights_.contains(name); };
      if (tensor.role != Role::Input && is_float(tensor.type) &&
          !(tensor.definition && depends_on_sizes(*tensor.definition)) &&
          std::ranges::all_of(operands_of(tensor), is_weight)) {
        weights_.insert(tensor.name);
      } else if (tensor.definition && tensor.type == Type::F32) {
        round_factors(tensor.name.str(), *tensor.definition);
      }
      result_.tensors.push_back(std::move(tensor));
    }
    return std::move(result_);
  }

 private:
  void round_factors(const std::string& name, Definition& sum) {
    std::optional<Product> product = product_in(sum);
    if (!product || sum.value.op() != Op::Mul) return;
    if (!weights_.contains(product->weights.tensor())) std::swap(product->data, product->weights);
    if (!weights_.contains(product->weights.tensor())) return;
    Definition ordered = sum;
    ordered.value = product->data * product->weights;
    const std::optional<GroupedTerms> terms = GroupedTerms::of(model_, ordered, halves_a_lane);
    if (!terms) return;

    FactorCopy data = terms->data(rounded(product->data));
    const Expr halves = add_copy(result_, unused(name + "_data"), data);
    const Expr weights =
        add_copy(result_, unused(name + "_weights"), terms->weights(rounded(product->weights)));
    data.elements.value = flushed(with_operands(halves, variables_of(data.elements.axes)));
    sum.value = add_copy(result_, unused(name + "_wide"), data) * flushed(weights);
    sum.reduction_axes = terms->reduction_axes();
  }

  /// The whole tensor that `load` reads.
  Definition rounded(Expr load) const {
    const std::vector<Axis> axes = axes_over('i', lengths_of(load.arena(), model_[load.tensor()]));
    return {.axes = axes, .value = cast(Type::BF16, with_operands(load, variables_of(axes)))};
  }

  std::string unused(std::string name) const {
    while (model_.find(name) != nullptr) name += '_';
    return name;
  }

  const Workload& model_;
  Workload result_;
  std::set<TensorName> weights_;  ///< What is made of float consts alone.
};

}  // namespace

Precision precision_named(std::string_view name) {
  const auto* found = std::ranges::find(precision_names, name);
  if (found == precision_names.end()) {
    throw InputError(fmt::format("unknown precision `{}`: expected {}", name,
                                 fmt::join(precision_names, " or ")));
  }
  return static_cast<Precision>(found - precision_names.begin());
}

Workload with_precision(Workload model, Precision precision) {
  return precision == Precision::F32 ? std::move(model) : ProductRounder(model).run();
}

Workload task_with_precision(Workload task, Precision precision) {
  if (precision == Precision::F32) return task;
  return widen_in_readers(with_precision(std::move(task), precision));
}

}  // namespace tilesmith
