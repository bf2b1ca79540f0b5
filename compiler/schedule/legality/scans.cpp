#include "schedule/legality/scans.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "arith/simplify/sum.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// Whether each step loop moves `step` further than all those inside it together can, where the
/// stage runs.
bool counts_upwards(const Site& site, Expr step, std::span<const Loop* const> loops,
                    const ArithOptions& options) {
  const Analyzer running =
      analyzer_at(site.loops, site.loops.size(), options).assuming(site.stage->predicate);
  const arith::Sum sum(step);
  arith::Sum inside;
  for (size_t i = loops.size(); i-- > 0;) {
    const int64_t stride = sum.coefficient(loops[i]->var);
    const Interval range = running.bounds(to_expr(step.arena(), inside));
    if (stride <= 0 || range.max - range.min >= stride) return false;
    inside.add(arith::Sum(loops[i]->var), stride);
  }
  return sum.is_valid() && std::ranges::all_of(sum.terms(), [](const arith::Term& term) {
           return term.atom.op() == Op::Var || variables_in(term.atom).empty();
         });
}

/// What is wrong, as the end of a sentence about the scan.
std::optional<std::string> disorder_of(const Edit& edit, const Site& site) {
  const Stage& stage = *site.stage;
  const Buffer& buffer = edit.program.buffer(stage.tensor);
  if (stage.part != Stage::Part::Whole) return "cannot be started apart from its steps";
  if (buffer.rolling) return "needs its earlier steps, which a rolling buffer would drop";

  const Expr step = stage.bindings[step_axis(stage.definition)];
  LoopPath step_loops;
  size_t end = 0;
  for (size_t depth = 0; depth < site.loops.size(); ++depth) {
    const Loop& loop = *site.loops[depth];
    if (!contains(step, loop.var) || axis_of(loop).extent <= 1) continue;
    if (is_concurrent(loop.kind))
      return fmt::format("takes its steps in {}, one after another", name_of(loop));
    step_loops.push_back(&loop);
    end = depth + 1;
  }
  if (!counts_upwards(site, step, step_loops, edit.arith())) return "must take its steps in order";
  if (site.reduction_depth() < end) return "must finish the reduction of each step before the next";

  std::vector<Axis> fixed;
  std::vector<Axis> free;
  for (size_t depth = 0; depth < site.loops.size(); ++depth) {
    const Loop* loop = site.loops[depth];
    const bool is_fixed = depth < end ? std::ranges::count(step_loops, loop) == 0
                                      : is_launched(loop->kind) || is_virtual(loop->kind);
    (is_fixed ? fixed : free).push_back(axis_of(*loop));
  }
  Access written = results_of(site, 0);
  std::erase_if(written.loops,
                [&](const Axis& loop) { return std::ranges::count(fixed, loop) > 0; });
  for (Access read : loads_of(site, stage.tensor, 0)) {
    read.loops = free;
    if (!covers(edit.arith(), fixed, {&written, 1}, read, buffer.shape))
      return "may read elements of its own that are not computed where it runs";
  }
  return std::nullopt;
}

}  // namespace

Refusable<void> check_scans(const Edit& edit) {
  if (!edit.enforces(checks::scan)) return {};
  for (const Site& site : sites_of(edit.program)) {
    const Stage& stage = *site.stage;
    if (!stage.definition.step ||
        !is_carried(stage.tensor, stage.definition, step_axis(stage.definition)))
      continue;
    if (const auto why = disorder_of(edit, site))
      return refuse(checks::scan, fmt::format("the scan {} {}", stage.tensor.str(), *why));
  }
  return {};
}

bool carries_along(const Site& site, const Loop& loop) {
  const Stage& stage = *site.stage;
  for (size_t axis = 0; stage.definition.step && axis < stage.bindings.size(); ++axis) {
    if (contains(stage.bindings[axis], loop.var) &&
        is_carried(stage.tensor, stage.definition, axis))
      return true;
  }
  return false;
}

}  // namespace tilesmith
