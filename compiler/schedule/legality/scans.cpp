#include "schedule/legality/scans.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "arith/simplify/sum.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

bool runs_beside_all(LoopKind kind) {
  return is_launched(kind) || is_virtual(kind);
}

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

/// What the step follows upwards within one row: itself, or the fused loop of which it is a digit.
Expr counter_of(const Site& site, const ArithOptions& options) {
  const Stage& stage = *site.stage;
  const size_t axis = step_axis(stage.definition);
  const Analyzer analyzer = analyzer_at(site.loops, site.loops.size(), options);
  const auto is_digit = [](Expr e, Op op) {
    return e.op() == op && e[1].is_const() && e[1].int_value() > 0;
  };
  Expr counter = stage.bindings[axis];
  // A remainder starts again, and may do so only where the row changes.
  const auto tells_round = [&](Expr row) {
    return analyzer.simplify(row - floordiv(counter[0], counter[1])).is_const();
  };
  if (is_digit(counter, Op::FloorMod) &&
      std::ranges::any_of(std::span(stage.bindings).first(axis), tells_round))
    counter = counter[0];
  while (is_digit(counter, Op::FloorDiv)) counter = counter[0];
  return counter;
}

/// Whether `other` is a part of the same scan that has ended when `site` begins, in each iteration
/// of the loops that they share. It comes first in the text.
bool has_ended_before(const Site& other, const Site& site) {
  if (other.stage->tensor != site.stage->tensor) return false;
  const size_t depth = shared_depth(other.loops, site.loops);
  const auto runs_whole_inside = [&](const Site* part) {
    const auto own = std::span(part->loops).subspan(depth);
    const Expr step = part->stage->bindings[step_axis(part->stage->definition)];
    const auto moves_step = [&](const Loop* loop) { return contains(step, loop->var); };
    return part->reduction_depth() >= depth &&
           std::ranges::none_of(std::span(part->loops).first(depth), moves_step) &&
           (depth == 0 || std::ranges::none_of(own, runs_beside_all, &Loop::kind));
  };
  return std::ranges::all_of(std::array{&other, &site}, runs_whole_inside);
}

/// What is wrong, as the end of a sentence about the scan. `before` are the stages before it.
std::optional<std::string> disorder_of(const Edit& edit, std::span<const Site> before,
                                       const Site& site) {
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
  if (!counts_upwards(site, counter_of(site, edit.arith()), step_loops, edit.arith()))
    return "must take its steps in order";
  if (site.reduction_depth() < end) return "must finish the reduction of each step before the next";

  std::vector<Access> written = {results_of(site, 0)};
  for (const Site& other : before) {
    if (!has_ended_before(other, site)) continue;
    const size_t depth = shared_depth(other.loops, site.loops);
    written.push_back(results_of(other, depth));
    end = std::max(end, depth);
  }
  std::vector<Axis> fixed;
  std::vector<Axis> free;
  for (size_t depth = 0; depth < site.loops.size(); ++depth) {
    const Loop* loop = site.loops[depth];
    const bool is_fixed =
        depth < end ? std::ranges::count(step_loops, loop) == 0 : runs_beside_all(loop->kind);
    (is_fixed ? fixed : free).push_back(axis_of(*loop));
  }
  std::erase_if(written[0].loops,
                [&](const Axis& loop) { return std::ranges::count(fixed, loop) > 0; });
  for (Access read : loads_of(site, stage.tensor, 0)) {
    read.loops = free;
    if (!covers(edit.arith(), fixed, written, read, buffer.shape))
      return "may read elements of its own that are not computed where it runs";
  }
  return std::nullopt;
}

}  // namespace

Refusable<void> check_scans(const Edit& edit) {
  if (!edit.enforces(checks::scan)) return {};
  const std::vector<Site> sites = sites_of(edit.program);
  for (const Site& site : sites) {
    const Stage& stage = *site.stage;
    if (!stage.definition.step ||
        !is_carried(stage.tensor, stage.definition, step_axis(stage.definition)))
      continue;
    if (const auto why = disorder_of(edit, {sites.data(), &site}, site))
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
