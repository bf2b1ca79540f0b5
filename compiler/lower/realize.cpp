#include "lower/realize.h"

#include <algorithm>

#include "analysis/access_sets.h"
#include "ir/build.h"
#include "lower/storage_folding.h"
#include "schedule/rewrites/caching.h"
#include "schedule/rewrites/placement.h"

namespace tilesmith {
namespace {

/// Makes the stages read a packed copy of each const that has a layout, and puts the copying first.
void pack_constants(Program& program) {
  std::map<TensorName, TensorName> packed;
  std::vector<Node> copies;
  for (Buffer constant : Buffers(program.buffers)) {
    if (constant.role != Role::Const || !constant.layout) continue;
    Buffer& plain = program.buffer(constant.name);
    plain.layout.reset();
    constant.name = packed[plain.name] = program.arena->tensor(plain.name.str() + ".packed");
    constant.role = Role::Let;
    const Stage copy = copy_stage(program, constant.name, plain);
    copies.push_back(Nest(program, copy, whole_box(*program.arena, constant.shape)).node());
    program.buffers.add(std::move(constant));
  }
  for_each_stage(program.body, [&](Stage& stage) {
    for (const Expr load : loads_in(stage.definition.value)) {
      if (packed.contains(load.tensor()))
        redirect_loads(stage, load.tensor(), packed.at(load.tensor()));
    }
  });
  program.body.insert(program.body.begin(), copies.rbegin(), copies.rend());
}

/// Whether the last iteration of `loop`, at the same place inside it, wrote `element`.
Expr was_just_written(const Site& site, size_t depth, Expr loop, std::span<const Axis> element,
                      const ArithOptions& options) {
  const Analyzer analyzer = analyzer_at(site.loops, depth, options).with(element);
  const Expr written =
      membership(analyzer, results_of(site, depth), variables_of(element)).condition;
  return in_turn(both(gt(loop, 0), substitute(written, {{loop, loop - 1}})));
}

// After each iteration, all that it would have written is in the window: two elements of one
// iteration's box never share a place, and an element is skipped only if it was in the last box.
void roll(Program& program, Buffer& buffer, const ArithOptions& options) {
  const std::vector<Site> sites = sites_of(program);
  const Site site = writers_of(sites, buffer.name).back();
  const size_t depth = path_to(program, buffer.rolling->loop).size();
  const size_t axis = buffer.rolling->axis;
  const Access written = results_of(site, depth);
  const std::vector<Span> box =
      region(*program.arena, analyzer_at(site.loops, depth, options), {&written, 1}, buffer.shape);
  const int64_t window = std::max<int64_t>(box[axis].extent, 1);

  const size_t tile_depth = home_of(sites, {.name = buffer.name}).size();
  const std::vector<Axis> element = element_axes(*program.arena, buffer.shape);
  const Expr is_new =
      negation(was_just_written(site, tile_depth, site.loops[depth - 1]->var, element, options));
  for_each_stage(program.body, [&](Stage& stage) {
    if (stage.tensor != buffer.name) return;
    Substitution bound;
    for (size_t i = 0; i < element.size(); ++i) bound.emplace(element[i].var, stage.bindings[i]);
    stage.predicate = both(stage.predicate, substitute(is_new, bound));
  });

  if (!buffer.layout) {
    buffer.layout = {.parameters = variables_of(element), .results = variables_of(element)};
    buffer.layout_shape = buffer.shape;
    buffer.layout_shape[axis] = window;
  }
  const Expr rolled = buffer.layout->parameters[axis];
  buffer.layout->results = substitute(buffer.layout->results, {{rolled, floormod(rolled, window)}});
}

/// Returns how many stores the nodes run, or something above any limit.
int64_t unroll_small_loops(std::vector<Node>& body, int64_t outer_limit) {
  constexpr int64_t many = int64_t{1} << 30;
  int64_t total = 0;
  for (Node& node : body) {
    int64_t steps = 1;
    if (auto* loop = std::get_if<Loop>(&node)) {
      const int64_t limit = integer_hint(loop->annotations, auto_unroll_key).value_or(outer_limit);
      const int64_t copies = loop->kind == LoopKind::Vector || is_launched(loop->kind)
                                 ? 1
                                 : std::min(axis_of(*loop).extent, many);
      steps = copies * unroll_small_loops(loop->body, limit);
      if (loop->kind == LoopKind::Serial && steps <= limit) loop->kind = LoopKind::Unrolled;
    }
    total = std::min(total + steps, many);
  }
  return total;
}

}  // namespace

Program guarded_by_lengths(Program program) {
  for_each_stage(program.body, [](Stage& stage) {
    stage.predicate = both(stage.predicate, length_guard(stage));
  });
  return program;
}

Program realize(Program program, const ArithOptions& options) {
  for (Buffer& buffer : program.buffers) {
    if (buffer.rolling) roll(program, buffer, options);
  }
  fold_storage(program, options);
  pack_constants(program);
  unroll_small_loops(program.body, -1);
  return program;
}

}  // namespace tilesmith
