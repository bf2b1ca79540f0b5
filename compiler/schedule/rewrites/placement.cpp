#include "schedule/rewrites/placement.h"

#include <algorithm>

#include "analysis/access_sets.h"
#include "ir/build.h"
#include "schedule/rewrites/anchors.h"

namespace tilesmith {
namespace {

void insert_at(std::vector<Node>& body, size_t index, Node node) {
  body.insert(body.begin() + static_cast<ptrdiff_t>(index), std::move(node));
}

/// The conditions on the `outer` loops alone under which all the readers run.
Expr common_outer_guard(std::span<const Site> readers, std::span<const Expr> outer) {
  std::vector<Expr> common = conjuncts(readers[0].stage->predicate);
  std::erase_if(common, [&](Expr conjunct) {
    const auto is_outer = [&](Expr var) { return std::ranges::count(outer, var) > 0; };
    const auto has_it = [&](const Site& s) {
      return std::ranges::count(conjuncts(s.stage->predicate), conjunct) > 0;
    };
    return !std::ranges::all_of(variables_in(conjunct), is_outer) ||
           !std::ranges::all_of(readers, has_it);
  });
  return all_of(readers[0].stage->predicate.arena(), common);
}

/// Sums of loops and their digits, which are 0 only if each part is.
bool is_natural(Expr e) {
  if (e.op() == Op::Add) return is_natural(e[0]) && is_natural(e[1]);
  if (e.op() == Op::Mul || e.op() == Op::FloorDiv || e.op() == Op::FloorMod) {
    return is_natural(e[0]) && e[1].is_const() && e[1].int_value() > 0;
  }
  return e.op() == Op::Var || (e.is_const() && e.int_value() >= 0);
}

/// Whether each element meets the same terms, as it does under loops of the reduction's own.
bool keeps_terms_apart(const Stage& stage) {
  std::vector<Expr> reducing;
  for (const Expr binding : stage.reduction_bindings)
    std::ranges::copy(variables_in(binding), std::back_inserter(reducing));
  const auto reduces = [&](Expr var) { return std::ranges::count(reducing, var) > 0; };
  const auto is_spatial = [&](Expr e) { return std::ranges::none_of(variables_in(e), reduces); };
  const auto is_unmixed = [&](Expr e) {
    return is_spatial(e) || std::ranges::all_of(variables_in(e), reduces);
  };
  return std::ranges::all_of(stage.reduction_bindings, is_natural) &&
         std::ranges::all_of(stage.bindings, is_spatial) &&
         std::ranges::all_of(conjuncts(stage.predicate), is_unmixed);
}

/// One way to put a stage under its producer's loop.
struct Placement {
  /// The stage's own; or with its reduction axes as axes, if each iteration adds some of the terms.
  Definition placed;
  std::optional<Anchor> anchor;  ///< Without one, the whole stage runs in each iteration.
};

std::vector<Placement> placements_of(const Edit& edit, const Definition& whole,
                                     const LoopPath& path) {
  const Analyzer outer = analyzer_at(path, path.size(), edit.arith());
  std::vector<Placement> placements;
  for (Anchor& anchor : anchors_of(edit.program, whole, path, outer))
    placements.push_back({whole, std::move(anchor)});
  if (placements.empty()) return {{whole, std::nullopt}};
  if (!whole.reducer) return placements;

  Definition terms{.axes = whole.axes, .value = whole.value};
  std::ranges::copy(whole.reduction_axes, std::back_inserter(terms.axes));
  for (size_t place = 0; Anchor& anchor : anchors_of(edit.program, terms, path, outer)) {
    // An element starts with its first term, even at sizes that leave it none.
    anchor.is_sure &= placements[place++].anchor->is_sure;
    placements.push_back({terms, std::move(anchor)});
  }
  return placements;
}

Refusable<void> try_placement(Edit& edit, const Stage& stage, const LoopPath& path,
                              const Placement& placement, const Established& if_complete) {
  const auto& [placed, anchor] = placement;
  const size_t depth = path.size();
  const Analyzer outer = analyzer_at(path, depth, edit.arith());
  Stage moved = stage;
  moved.definition = placed;
  Nest nest(edit.program, std::move(moved),
            anchor ? box_of(*anchor, placed.axes, outer)
                   : whole_box(edit.arena(), extents_of(placed.axes)));
  bool complete = std::ranges::count(axes_of(path), 0, &Axis::extent) == 0;
  Expr ready = edit.arena().boolean(true);
  if (anchor) {
    std::vector<Expr> element = anchor->indices;
    for (Expr& index : element) index = in_loop_terms(nest.stage, index);
    const Membership written = membership_at(outer, anchor->written, anchor->shape, element);
    ready = written.condition;
    complete = written.exact && anchor->is_sure;
  }
  nest.guard(outer, ready);

  if (const size_t rank = stage.definition.axes.size(); placed.axes.size() > rank) {
    nest.stage.definition = stage.definition;
    nest.stage.reduction_bindings.assign(nest.stage.bindings.begin() + static_cast<ptrdiff_t>(rank),
                                         nest.stage.bindings.end());
    nest.stage.bindings.resize(rank);
    if (!complete || !keeps_terms_apart(nest.stage))
      return refuse(checks::coverage, "some terms may be left out");
  }

  size_t index = 0;
  for (const Site& site : sites_of(edit.program)) {
    if (shared_depth(site.loops, path) == depth && reads(stage, site.stage->tensor))
      index = edit.index_at(site, depth) + 1;
  }
  insert_at(edit.body_at(path, depth), index, std::move(nest).node());
  return check_dataflow(edit, complete ? if_complete : Established());
}

}  // namespace

Nest::Nest(Program& program, Stage placed, std::span<const Span> box) : stage(std::move(placed)) {
  stage.bindings.clear();
  stage.reduction_bindings.clear();
  stage.predicate = program.arena->boolean(true);
  for (size_t i = 0; i < box.size(); ++i) {
    loops.push_back(new_loop(program, stage.definition.axes[i].var.name(), box[i].extent));
    stage.bindings.push_back(box[i].first.is(0) ? loops.back().var
                                                : box[i].first + loops.back().var);
  }
  for (const Axis& axis : stage.definition.reduction_axes) {
    loops.push_back(new_loop(program, axis.var.name(), axis.extent));
    stage.reduction_bindings.push_back(loops.back().var);
  }
}

void Nest::guard(const Analyzer& outer, Expr condition) {
  Analyzer inner = outer;
  Expr inside = condition.arena().boolean(true);
  for (size_t i = 0; i < stage.bindings.size(); ++i) {
    inner = inner.with(loops[i].var, {0, loops[i].extent.int_value() - 1});
    inside = both(inside, in_range(stage.bindings[i], stage.definition.axes[i].extent));
  }
  stage.predicate = without_redundant(inner, both(inside, condition));
}

std::vector<Span> whole_box(Arena& arena, std::span<const int64_t> shape) {
  std::vector<Span> box;
  for (const int64_t extent : shape) box.push_back({.first = arena.index(0), .extent = extent});
  return box;
}

void place_before_readers(Edit& edit, Stage stage, size_t depth) {
  const TensorName tensor = stage.tensor;
  const std::vector<Site> readers = readers_of(edit.program, tensor);
  std::vector<Access> needed;
  for (const Site& reader : readers)
    std::ranges::move(loads_of(reader, tensor, depth), std::back_inserter(needed));

  // One copy of a shared tensor serves all the threads of a block.
  const bool is_shared = edit.program.buffer(tensor).scope == Scope::Shared;
  std::vector<Axis> fixed;
  for (const Loop* loop : std::span(readers[0].loops).first(depth)) {
    if (is_shared && (is_thread(loop->kind) || is_virtual(loop->kind))) {
      for (Access& access : needed) access.loops.push_back(axis_of(*loop));
    } else {
      fixed.push_back(axis_of(*loop));
    }
  }

  const Analyzer outer = Analyzer(edit.arith()).with(fixed);
  std::vector<Span> box = region(edit.arena(), outer, needed, extents_of(stage.definition.axes));
  // A scan needs its own elements too.
  for (size_t axis = 0; axis < box.size(); ++axis) {
    if (is_carried(tensor, stage.definition, axis))
      box[axis] = {edit.arena().index(0), stage.definition.axes[axis].extent};
  }
  Nest nest(edit.program, std::move(stage), box);
  nest.guard(outer, common_outer_guard(readers, variables_of(fixed)));
  insert_at(edit.body_at(readers[0].loops, depth), edit.index_at(readers[0], depth),
            std::move(nest).node());
}

Refusable<void> place_after_writers(Edit& edit, const Stage& stage, LoopId loop,
                                    const Established& if_complete) {
  const Program without = edit.program;
  std::optional<Refusal> first;
  for (const Placement& placement : placements_of(edit, stage.definition, edit.path(loop))) {
    auto placed = try_placement(edit, stage, edit.path(loop), placement, if_complete);
    if (placed) return placed;
    if (!first) first = std::move(placed.error());
    edit.program = without;
  }
  return std::unexpected(*first);
}

StageId split_off_start(Edit& edit, StageId stage, size_t depth) {
  const Site site = edit.site(stage);
  const Definition& whole = site.stage->definition;
  const Expr value = whole.reducer ? identity_of(edit.arena(), *whole.reducer, whole.value.type())
                                   : whole.value[2];
  const Access results = results_of(site, depth);
  Stage start{.id = new_stage_id(edit.program),
              .tensor = site.stage->tensor,
              .definition = {.axes = whole.axes, .reducer = whole.reducer, .value = value},
              .part = Stage::Part::Start,
              .bindings = results.indices,
              .predicate = results.condition};
  std::vector<Loop> loops;
  Substitution copied;
  for (const Axis& axis : results.loops) {
    const Loop& original = **std::ranges::find(site.loops, axis.var, &Loop::var);
    loops.push_back(new_loop(edit.program, name_of(original), axis.extent));
    loops.back().kind = original.kind;
    copied.emplace(axis.var, loops.back().var);
  }
  rebind(start, copied);
  const StageId id = start.id;
  edit.stage(stage).part = Stage::Part::Update;
  insert_at(edit.body_at(site.loops, depth), edit.index_at(site, depth),
            nested(std::move(loops), std::move(start)));
  return id;
}

}  // namespace tilesmith
