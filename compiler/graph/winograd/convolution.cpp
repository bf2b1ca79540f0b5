#include "graph/winograd/convolution.h"

#include <algorithm>
#include <ranges>

#include "arith/analyzer.h"
#include "graph/dependencies.h"
#include "graph/winograd/toom_cook.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

constexpr int64_t most_points_in_a_plane = 8;

std::optional<Slide> slide_of(const Definition& definition, const Product& product,
                              const Axis& tap) {
  if (tap.extent != 3 && tap.extent != 5 && tap.extent != 7) return std::nullopt;
  const auto indices = product.data.operands();
  for (size_t dimension = 0; dimension < indices.size(); ++dimension) {
    for (const Axis& position : definition.axes) {
      const auto uses = [&](Expr i) { return contains(i, position.var) || contains(i, tap.var); };
      if (!position.open && std::ranges::count_if(indices, uses) == 1 &&
          !contains(product.weights, position.var) &&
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

std::optional<Convolution> convolution_of(const Definition& definition, const Product& product) {
  Convolution found = {.product = product};
  // From the last, so that a volume slides within its planes, and the true channels come last.
  for (const Axis& axis : definition.reduction_axes | std::views::reverse) {
    if (axis.open) return std::nullopt;
    const auto slide = found.slides.size() < 2 ? slide_of(definition, product, axis) : std::nullopt;
    if (slide) {
      found.slides.insert(found.slides.begin(), *slide);
    } else {
      found.channels.push_back(axis);
    }
  }
  std::vector<Axis> filters;
  for (const Axis& axis : definition.axes)
    (contains(product.weights, axis.var) ? filters : found.positions).push_back(axis);
  if (found.slides.empty() || found.channels.empty() || filters.size() != 1 || filters[0].open ||
      contains(product.data, filters[0].var) ||
      std::ranges::any_of(found.positions | std::views::drop(1),
                          [](const Axis& axis) { return static_cast<bool>(axis.open); }))
    return std::nullopt;
  found.filter = filters[0];
  return found;
}

}  // namespace

const Slide* Convolution::slide_at(const Axis& position) const {
  const auto found = std::ranges::find(slides, position, &Slide::position);
  return found == slides.end() ? nullptr : &*found;
}

bool Convolution::allows(int64_t tile) const {
  const int64_t most_points = slides.size() == 1 ? ToomCook::most_points : most_points_in_a_plane;
  auto elements = static_cast<double>(std::max(element_count(extents_of(channels)), filter.extent));
  for (const Axis& position : positions) {
    const Slide* slide = slide_at(position);
    if (slide != nullptr && slide->points(tile) > most_points) return false;
    elements *= static_cast<double>(
        slide == nullptr ? position.extent : ceil_div(position.extent, tile) * slide->points(tile));
  }
  return elements <= static_cast<double>(max_elements);
}

std::optional<Convolution> convolution_in(const Workload& workload, const Tensor& tensor) {
  if (!tensor.definition || (tensor.type != Type::F32 && tensor.type != Type::F64)) return {};
  const Definition& definition = *tensor.definition;
  const std::optional<Product> product = product_in(definition);
  if (!product || definition.value.op() != Op::Mul || work_of(definition) == 0 ||
      follows_a_reduction(workload, tensor)) {
    return std::nullopt;
  }
  if (auto found = convolution_of(definition, *product)) return found;
  return convolution_of(definition, {product->weights, product->data});
}

}  // namespace tilesmith
