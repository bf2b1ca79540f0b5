#include "schedule/placement.h"

#include <algorithm>

#include "arith/enumerate.h"
#include "arith/iteration_map.h"
#include "ir/build.h"
#include "schedule/access_sets.h"
#include "schedule/dataflow.h"

namespace tilesmith {
namespace {

void insert_at(std::vector<Node>& body, size_t index, Node node) {
  body.insert(body.begin() + static_cast<ptrdiff_t>(index), std::move(node));
}

/// The conditions on outer loops alone under which all the readers run.
Expr common_outer_guard(std::span<const Site> readers, size_t depth) {
  const std::vector<Expr> outer = variables_of(axes_of(std::span(readers[0].loops).first(depth)));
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

/// A read that every element of a consumer makes, of a tensor that one stage completes nearby. An
/// element belongs to the iteration that writes what its anchor reads.
struct Anchor {
  std::vector<Expr> indices;  ///< Over the consumer's axes.
  Access written;
  Shape shape;
};

std::vector<Anchor> anchors_of(const Program& program, const Stage& consumer,
                               const LoopPath& path) {
  Substitution first_term;
  for (const Axis& axis : consumer.definition.reduction_axes) {
    if (axis.extent == 0) return {};
    first_term.emplace(axis.var, program.arena->index(0));
  }
  const std::vector<Site> sites = sites_of(program);
  std::vector<Anchor> anchors;
  std::set<TensorName> anchored;
  for (const auto& [load, guard] : guarded_loads_in(consumer.definition.value)) {
    std::vector<Site> writers = writers_of(sites, load.tensor());
    std::erase_if(writers, [](const Site& s) { return s.stage->part == Stage::Part::Start; });
    const bool usable = guard.is(1) && std::ranges::all_of(load.operands(), is_index_arithmetic) &&
                        writers.size() == 1 &&
                        shared_depth(writers[0].loops, path) == path.size() &&
                        writers[0].reduction_depth() >= path.size();
    if (usable && anchored.insert(load.tensor()).second) {
      anchors.push_back({.indices = substitute(load.operands(), first_term),
                         .written = results_of(writers[0], path.size()),
                         .shape = program.buffer(load.tensor()).shape});
    }
  }
  return anchors;
}

/// A box around the consumer's elements whose anchors are written in one iteration.
std::vector<Span> box_of(const Anchor& anchor, const Stage& consumer, const Analyzer& outer) {
  Arena& arena = anchor.written.condition.arena();
  const std::vector<Axis>& axes = consumer.definition.axes;
  const std::vector<Axis> element = element_axes(arena, anchor.shape);
  const Substitution inverse = invert(
      outer.with(element), {axes, arena.boolean(true), anchor.indices}, variables_of(element));
  Substitution written;
  for (size_t i = 0; i < element.size(); ++i)
    written.emplace(element[i].var, anchor.written.indices[i]);

  Access reached{.loops = anchor.written.loops, .condition = anchor.written.condition};
  for (const Axis& axis : axes) {
    const auto found = inverse.find(axis.var);
    if (found == inverse.end()) reached.loops.push_back(axis);
    reached.indices.push_back(found == inverse.end() ? axis.var
                                                     : substitute(found->second, written));
  }
  return region(arena, outer, {&reached, 1}, extents_of(axes));
}

/// With no anchor, the whole stage runs in each iteration.
Refusable<void> try_placement(Edit& edit, const Stage& stage, const LoopPath& path,
                              const Anchor* anchor) {
  const size_t depth = path.size();
  const Analyzer outer = analyzer_at(path, depth, edit.arith());
  Nest nest(edit.program, stage,
            anchor != nullptr ? box_of(*anchor, stage, outer)
                              : whole_box(edit.arena(), extents_of(stage.definition.axes)));
  Membership ready{.condition = edit.arena().boolean(true), .exact = true};
  if (anchor != nullptr) {
    std::vector<Expr> element = anchor->indices;
    for (Expr& index : element) index = in_loop_terms(nest.stage, index);
    ready = membership(outer, anchor->written, element);
  }
  nest.guard(outer, ready.condition);

  size_t index = 0;
  for (const Site& site : sites_of(edit.program)) {
    if (shared_depth(site.loops, path) == depth && reads(stage, site.stage->tensor))
      index = edit.index_at(site, depth) + 1;
  }
  const bool complete =
      anchor != nullptr ? ready.exact : std::ranges::count(axes_of(path), 0, &Axis::extent) == 0;
  insert_at(edit.body_at(path, depth), index, std::move(nest).node());
  return check_dataflow(edit,
                        {.lost_nothing = complete ? std::optional(stage.tensor) : std::nullopt});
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
  const std::vector<Site> readers = readers_of(sites_of(edit.program), tensor);
  std::vector<Access> needed;
  for (const Site& reader : readers)
    std::ranges::move(loads_of(reader, tensor, depth), std::back_inserter(needed));

  const Analyzer outer = analyzer_at(readers[0].loops, depth, edit.arith());
  const std::vector<Span> box =
      region(edit.arena(), outer, needed, extents_of(stage.definition.axes));
  Nest nest(edit.program, std::move(stage), box);
  nest.guard(outer, common_outer_guard(readers, depth));
  insert_at(edit.body_at(readers[0].loops, depth), edit.index_at(readers[0], depth),
            std::move(nest).node());
}

Refusable<void> place_after_writers(Edit& edit, const Stage& stage, LoopId loop) {
  const Program without = edit.program;
  const std::vector<Anchor> anchors = anchors_of(edit.program, stage, edit.path(loop));
  if (anchors.empty()) return try_placement(edit, stage, edit.path(loop), nullptr);
  Refusable<void> placed;
  for (const Anchor& anchor : anchors) {
    edit.program = without;
    placed = try_placement(edit, stage, edit.path(loop), &anchor);
    if (placed) break;
  }
  return placed;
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
