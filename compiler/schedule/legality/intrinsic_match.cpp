#include "schedule/legality/intrinsic_match.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "ir/text/print.h"
#include "schedule/edit.h"

namespace tilesmith {
namespace {

/// Whether `e` is `pattern` but for its loads, each of which varies with no loop of the tile that
/// the pattern's does not. Those become the operands of `found`.
bool is_instance(Expr e, Expr pattern, Instruction& found) {
  if (e.op() != pattern.op() || e.type() != pattern.type()) return false;
  if (e.op() == Op::Load) {
    found.operands[found.intrinsic->operand_of(pattern)] = e;
    return std::ranges::equal(found.intrinsic->loops, found.loops,
                              [&](const Axis& own, const Axis& loop) {
                                return contains(pattern, own.var) || !contains(e, loop.var);
                              });
  }
  if (e.op() == Op::Cast) return is_instance(e[0], pattern[0], found);
  invariant(e.op() == Op::Mul, "an intrinsic is a sum of products");
  return (is_instance(e[0], pattern[0], found) && is_instance(e[1], pattern[1], found)) ||
         (is_instance(e[1], pattern[0], found) && is_instance(e[0], pattern[1], found));
}

}  // namespace

std::vector<Expr> match_operands(Expr term, std::span<const Axis> loops,
                                 const Intrinsic& intrinsic) {
  Instruction found = {.intrinsic = &intrinsic,
                       .loops = {loops.begin(), loops.end()},
                       .operands = std::vector<Expr>(intrinsic.workload.tensors.size() - 1)};
  return is_instance(term, intrinsic.sum().value, found) ? found.operands : std::vector<Expr>();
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
