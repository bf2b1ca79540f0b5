#include "schedule/rewrites/caching.h"

#include <algorithm>

#include "ir/sizes.h"
#include "schedule/legality/dataflow.h"
#include "schedule/rewrites/placement.h"

namespace tilesmith {
namespace {

constexpr std::array scopes = {Scope::Global, Scope::Shared, Scope::Local};

}  // namespace

Parameter scope_parameter() {
  Parameter parameter{.name = "scope", .kind = Parameter::Kind::Word};
  for (const Scope scope : scopes) parameter.words.push_back(to_string(scope));
  return parameter;
}

Scope scope_named(std::string_view name) {
  return *std::ranges::find(scopes, name, [](Scope scope) { return to_string(scope); });
}

static std::vector<Axis> copy_axes(Arena& arena, const Buffer& buffer) {
  std::vector<Axis> axes;
  for (const Expr length : lengths_of(arena, buffer)) {
    axes.push_back({arena.var(fmt::format("v{}", axes.size())), buffer.shape[axes.size()],
                    length.has_sizes() ? length : Expr()});
  }
  return axes;
}

TensorName add_cache(Edit& edit, const Buffer& cached, Scope scope) {
  return edit.add_buffer(fmt::format("{}.{}", cached.name.str(), to_string(scope)), cached.type,
                         copy_axes(edit.arena(), cached), scope);
}

Stage copy_stage(Program& program, TensorName tensor, const Buffer& from) {
  Definition copy = {.axes = copy_axes(*program.arena, from)};
  copy.value = program.arena->load(from.name, from.type, variables_of(copy.axes));
  return {.id = new_stage_id(program), .tensor = tensor, .definition = std::move(copy)};
}

Outcome feed(Edit& edit, Stage stage, StageId reader) {
  const LoopPath around = edit.site(reader).loops;
  size_t depth = 0;
  for (const Site& site : sites_of(edit.program)) {
    if (reads(stage, site.stage->tensor)) depth = std::max(depth, shared_depth(site.loops, around));
  }
  const StageId id = stage.id;
  const TensorName tensor = stage.tensor;
  place_before_readers(edit, std::move(stage), depth);
  return checked(edit, {id}, {.serves_readers = tensor});
}

Outcome read_through_cache(Edit& edit, StageId id, Expr part, Expr value, const std::string& name) {
  Stage& stage = edit.stage(id);
  Definition gathered{.value = value};
  // An axis that can be empty is kept, since it may be all that keeps a load in bounds.
  for (const auto* axes : {&stage.definition.axes, &stage.definition.reduction_axes}) {
    std::ranges::copy_if(*axes, std::back_inserter(gathered.axes), [&](const Axis& axis) {
      return Analyzer().bounds(axis.length()).min <= 0 || contains(gathered.value, axis.var);
    });
  }
  if (const auto size = checked_product(extents_of(gathered.axes)); !size)
    return std::unexpected(size.error());

  const TensorName cache = edit.add_buffer(name, value.type(), gathered.axes, Scope::Global);
  const Expr cached = edit.arena().load(cache, value.type(), variables_of(gathered.axes));
  stage.definition.value = substitute(stage.definition.value, {{part, cached}});
  return feed(
      edit, {.id = new_stage_id(edit.program), .tensor = cache, .definition = std::move(gathered)},
      id);
}

Outcome write_through_cache(Edit& edit, StageId id, Scope scope) {
  const Site writer = edit.site(id);
  const Buffer original = edit.program.buffer(writer.stage->tensor);
  size_t depth = 0;
  for (const Site& reader : readers_of(edit.program, original.name)) {
    depth = std::max(depth, shared_depth(reader.loops, writer.loops));
  }
  const LoopId inside = depth == 0 ? at_root : writer.loops[depth - 1]->id;

  // The start and the parts of a stage follow it into the cache.
  const TensorName cache = add_cache(edit, original, scope);
  for_each_stage(edit.program.body, [&](Stage& stage) {
    if (stage.tensor != original.name) return;
    stage.tensor = cache;
    redirect_loads(stage, original.name, cache);
  });
  const Stage copy = copy_stage(edit.program, original.name, edit.program.buffer(cache));
  // A complete copy writes, in each iteration, all that the stage wrote there for its readers.
  const auto placed = place_after_writers(
      edit, copy, inside, {.serves_readers = original.name, .lost_nothing = original.name});
  if (!placed) return std::unexpected(placed.error());
  return Results{copy.id};
}

}  // namespace tilesmith
