#include "schedule/legality/intrinsic_match.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "ir/text/print.h"
#include "schedule/edit.h"

namespace tilesmith {
namespace {

/// Whether `e` has the operations of `pattern`, and loads that vary with no loop of the tile that
/// the pattern's do not. Those become the operands of `found`.
bool has_form_of(Expr e, Expr pattern, Instruction& found) {
  if (e.op() != pattern.op() || e.type() != pattern.type()) return false;
  if (e.op() == Op::Load) {
    found.operands[found.intrinsic->operand_of(pattern)] = e;
    return std::ranges::equal(found.intrinsic->loops, found.loops,
                              [&](const Axis& own, const Axis& loop) {
                                return contains(pattern, own.var) || !contains(e, loop.var);
                              });
  }
  return std::ranges::equal(e.operands(), pattern.operands(),
                            [&](Expr part, Expr its) { return has_form_of(part, its, found); });
}

}  // namespace

std::vector<Expr> match_operands(Expr term, std::span<const Axis> loops,
                                 const Intrinsic& intrinsic) {
  if (term.op() != Op::Mul) return {};
  Instruction found = {.intrinsic = &intrinsic,
                       .loops = {loops.begin(), loops.end()},
                       .operands = std::vector<Expr>(intrinsic.workload.tensors.size() - 1)};
  for (const Expr product : {term, make(Op::Mul, {term[1], term[0]})}) {
    if (has_form_of(product, intrinsic.sum().value, found) && term_of(found) == product)
      return found.operands;
  }
  return {};
}

std::optional<std::string> mismatch(const Site& site, size_t depth, const Intrinsic& intrinsic,
                                    const ArithOptions& options) {
  const Definition& pattern = intrinsic.sum();
  const std::vector<Axis>& axes = intrinsic.loops;
  const Stage& stage = *site.stage;
  const auto loops = std::span(site.loops).subspan(depth);
  if (site.attachment_depth() > depth || extents_of(axes_of(loops)) != extents_of(axes)) {
    return fmt::format("it needs a nest of one stage with the extents {}",
                       fmt::join(extents_of(axes), ", "));
  }
  const Expr in_lengths = length_guard(stage);
  for (size_t i = 0; i < loops.size(); ++i) {
    const Loop& loop = *loops[i];
    const bool reduces = i >= pattern.axes.size();
    const auto is_spatial = [&](Expr binding) { return contains(binding, loop.var); };
    if (site.reduces_over(loop) != reduces ||
        std::ranges::any_of(stage.bindings, is_spatial) == reduces) {
      return fmt::format("{} must be a {} loop", name_of(loop), reduces ? "reduction" : "spatial");
    }
    if (loop.kind != LoopKind::Serial)
      return fmt::format("{} must be a serial loop", name_of(loop));
    if ((reduces && contains(stage.predicate, loop.var)) || contains(in_lengths, loop.var))
      return fmt::format("a guard depends on {}", name_of(loop));
  }
  if (stage.definition.reducer != pattern.reducer ||
      match_operands(in_loop_terms(stage, stage.definition.value), axes_of(loops), intrinsic)
          .empty())
    return fmt::format("the intrinsic is `{}`", to_string(intrinsic.workload.tensors.back()));
  const Access stores = stores_of(site, depth);
  if (!determines(options, axes_of(std::span(site.loops).first(depth)), {&stores, 1},
                  std::span(stores.loops).first(pattern.axes.size()),
                  extents_of(stage.definition.axes))) {
    return "its lanes must write different elements";
  }
  return std::nullopt;
}

}  // namespace tilesmith
