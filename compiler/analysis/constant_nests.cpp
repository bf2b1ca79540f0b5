#include "analysis/constant_nests.h"

#include <algorithm>

#include "ir/traverse.h"

namespace tilesmith {

bool depends_on_sizes(const Definition& definition) {
  return definition.value.has_sizes() || !open_shape_of(definition.axes).empty() ||
         !open_shape_of(definition.reduction_axes).empty();
}

static bool depends_on_sizes(const Stage& stage) {
  return depends_on_sizes(stage.definition) || stage.predicate.has_sizes() ||
         std::ranges::any_of(stage.bindings, &Expr::has_sizes) ||
         std::ranges::any_of(stage.reduction_bindings, &Expr::has_sizes);
}

bool is_worth_storing(const Definition& definition, double source_elements) {
  constexpr double few_elements = 4096;
  // Padding, or joining, saves its readers a branch.
  const double growth = definition.value.op() == Op::Select ? 4 : 1.25;
  const auto elements = static_cast<double>(element_count(extents_of(definition.axes)));
  bool is_costly = definition.reducer || definition.step;
  for_each_node(definition.value, [&](Expr e) { is_costly = is_costly || e.op() >= Op::Exp; });
  return is_costly || elements <= std::max(few_elements, growth * source_elements);
}

std::set<TensorName> precomputed_tensors(const Program& program) {
  const std::vector<Site> sites = sites_of(program);
  std::set<TensorName> known;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.role == Role::Let) known.insert(buffer.name);
  }
  const auto is_constant = [&](const Site& site) {
    if (depends_on_sizes(*site.stage)) return false;
    double elements = 0;
    for (const Expr load : loads_in(site.stage->definition.value)) {
      const Buffer& source = program.buffer(load.tensor());
      if (source.role != Role::Const && !known.contains(source.name)) return false;
      elements += static_cast<double>(element_count(source.shape));
    }
    return known.contains(site.stage->tensor) &&
           (site.stage->part == Stage::Part::Start ||
            is_worth_storing(site.stage->definition, elements));
  };
  // One stage that has to wait for the inputs holds back its whole nest.
  for (size_t before = SIZE_MAX; known.size() != before;) {
    before = known.size();
    for (auto first = sites.begin(); first != sites.end();) {
      const auto end = std::find_if(first + 1, sites.end(), [&](const Site& site) {
        return shared_depth(site.loops, first->loops) == 0;
      });
      if (std::all_of(first, end, is_constant)) first = end;
      for (; first != end; ++first) known.erase(first->stage->tensor);
    }
  }
  return known;
}

}  // namespace tilesmith
