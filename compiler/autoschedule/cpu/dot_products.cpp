#include "autoschedule/cpu/dot_products.h"

#include <algorithm>

#include "analysis/unit_stride.h"
#include "ir/build.h"
#include "schedule/legality/intrinsic_match.h"
#include "support/rounding.h"

namespace tilesmith {

std::optional<DotProduct> dot_product_for(const Definition& definition, size_t lane_axis,
                                          int64_t lanes) {
  const Axis& along = definition.axes[lane_axis];
  if (definition.reducer != Reducer::Sum || along.open) return std::nullopt;
  for (const Intrinsic& intrinsic : intrinsics()) {
    for (size_t axis = 0; axis < definition.reduction_axes.size(); ++axis) {
      const DotProduct dot = {&intrinsic, axis};
      const Axis& term = definition.reduction_axes[axis];
      if (intrinsic.loops.size() != 2 || dot.lanes() < lanes || term.open ||
          term.extent % dot.terms() != 0)
        continue;
      const std::vector<Expr> operands =
          match_operands(definition.value, std::array{along, term}, intrinsic);
      if (!operands.empty() &&
          dimension_walked_by(operands[0], term.var) == operands[0].operands().size() - 1)
        return dot;
    }
  }
  return std::nullopt;
}

LoopNames split_terms(Steps& steps, const DotProduct& dot, std::span<std::string> terms,
                      Shape& extents) {
  const LoopNames parts = steps.take(step::split(terms[dot.term_axis], {rest, dot.terms()}));
  terms[dot.term_axis] = parts[0];
  extents[dot.term_axis] = ceil_div(extents[dot.term_axis], dot.terms());
  return {parts[1]};
}

IndexMap with_terms_in_lanes(IndexMap panels, Expr load, const Definition& definition,
                             const DotProduct& dot) {
  const auto dimension = dimension_walked_by(load, definition.reduction_axes[dot.term_axis].var);
  if (!dimension) return panels;
  const Expr term = panels.parameters[*dimension];
  std::ranges::replace(panels.results, term, floordiv(term, dot.terms()));
  panels.results.push_back(floormod(term, dot.terms()));
  return panels;
}

}  // namespace tilesmith
