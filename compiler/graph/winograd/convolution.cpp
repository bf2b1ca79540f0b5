#include "graph/winograd/convolution.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "graph/dependencies.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

std::optional<Slide> slide_of(const Definition& definition, const Product& product,
                              const Axis& tap) {
  const auto indices = product.data.operands();
  for (size_t dimension = 0; dimension < indices.size() && tap.extent == 3; ++dimension) {
    for (const Axis& position : definition.axes) {
      const auto uses = [&](Expr i) { return contains(i, position.var) || contains(i, tap.var); };
      if (std::ranges::count_if(indices, uses) == 1 && !contains(product.weights, position.var) &&
          Analyzer().simplify(indices[dimension] - position.var - tap.var).is(0)) {
        return Slide{position, tap, dimension};
      }
    }
  }
  return std::nullopt;
}

bool follows_a_reduction(const Workload& workload, const Tensor& tensor) {
  return std::ranges::any_of(needed_for(workload, {tensor.name}), [&](TensorName name) {
    const std::optional<Definition>& definition = workload[name].definition;
    return name != tensor.name && definition && (definition->reducer || definition->step);
  });
}

}  // namespace

std::optional<Convolution> convolution_in(const Workload& workload, const Tensor& tensor) {
  if (!tensor.definition || (tensor.type != Type::F32 && tensor.type != Type::F64)) return {};
  const Definition& definition = *tensor.definition;
  const std::optional<Product> product = product_in(definition);
  if (!product || definition.value.op() != Op::Mul || definition.reduction_axes.size() != 3 ||
      element_count(tensor.shape) == 0 || !sizes_of(workload).empty() ||
      follows_a_reduction(workload, tensor)) {
    return std::nullopt;
  }
  for (const Product& way : {*product, Product{product->weights, product->data}}) {
    Convolution found = {.product = way};
    for (const Axis& axis : definition.reduction_axes) {
      if (const auto slide = slide_of(definition, way, axis)) {
        found.slides.push_back(*slide);
      } else {
        found.channel = axis;
      }
    }
    std::vector<Axis> filters;
    for (const Axis& axis : definition.axes) {
      if (std::ranges::count(found.slides, axis, &Slide::position) > 0) continue;
      (contains(way.weights, axis.var) ? filters : found.batch).push_back(axis);
    }
    if (found.slides.size() != 2 || filters.size() != 1 || contains(way.data, filters[0].var))
      continue;
    found.filter = filters[0];
    return found;
  }
  return std::nullopt;
}

}  // namespace tilesmith
