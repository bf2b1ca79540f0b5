#include "schedule/edit.h"

#include <fmt/core.h>

#include <algorithm>

namespace tilesmith {
namespace {

size_t index_in(std::span<const Node> body, uint32_t id) {
  const auto id_of = [](const Node& node) {
    return std::visit([](const auto& entity) { return entity.id.value; }, node);
  };
  return std::ranges::find(body, id, id_of) - body.begin();
}

}  // namespace

bool Edit::enforces(const Check& check) const {
  return !check.guards_values || !base_.options().waived_checks.contains(check.name);
}

Loop& Edit::loop(LoopId id) {
  return loop_of(program.body, id);
}
Stage& Edit::stage(StageId id) {
  return const_cast<Stage&>(*find_site(program, id).value().stage);
}

std::vector<Node>& Edit::body_at(const LoopPath& path, size_t depth) {
  return depth == 0 ? program.body : loop(path[depth - 1]->id).body;
}

size_t Edit::index_at(const Site& site, size_t depth) {
  const uint32_t id =
      depth < site.loops.size() ? site.loops[depth]->id.value : site.stage->id.value;
  return index_in(body_at(site.loops, depth), id);
}

std::pair<std::vector<Node>&, size_t> Edit::place_of(LoopId id) {
  const LoopPath loops = path(id);
  std::vector<Node>& body = body_at(loops, loops.size() - 1);
  return {body, index_in(body, id.value)};
}

Stage Edit::remove(StageId id) {
  const Site found = site(id);
  Stage removed = *found.stage;
  const size_t depth = found.attachment_depth();
  std::vector<Node>& body = body_at(found.loops, depth);
  body.erase(body.begin() + static_cast<ptrdiff_t>(index_at(found, depth)));
  return removed;
}

std::string Edit::name_for(size_t result, std::string_view fallback) const {
  const bool named = result < step_.results.size() && step_.results[result] != "_";
  return named ? step_.results[result] : base_.unused_name(fallback);
}

TensorName Edit::add_buffer(const std::string& stem, Type type, std::span<const Axis> axes,
                            Scope scope) {
  const TensorName name = arena().tensor(first_unused(stem, '.', [&](const std::string& text) {
    const TensorName tensor = arena().tensor(text);
    return before().buffers().contains(tensor) || program.buffers.contains(tensor);
  }));
  program.buffers.add({.name = name,
                       .type = type,
                       .shape = extents_of(axes),
                       .open_shape = open_shape_of(axes),
                       .scope = scope});
  return name;
}

Loop& loop_of(std::span<Node> nests, LoopId id) {
  return const_cast<Loop&>(*path_to(nests, id).back());
}

Loop new_loop(Program& program, std::string_view stem, int64_t extent) {
  const LoopId id{program.ids_used++};
  return {.id = id,
          .var = program.arena->var(fmt::format("{}.{}", stem, id.value)),
          .extent = program.arena->index(extent)};
}

StageId new_stage_id(Program& program) {
  return {program.ids_used++};
}

std::string_view name_of(const Loop& loop) {
  const std::string_view name = loop.var.name();
  return name.substr(0, name.find('.'));
}

Node nested(std::vector<Loop> loops, Node inner) {
  for (size_t i = loops.size(); i-- > 0;) {
    loops[i].body.push_back(std::move(inner));
    inner = std::move(loops[i]);
  }
  return inner;
}

void absorb(Loop& joined, const Loop& part, bool is_first) {
  joined.kind = is_first || joined.kind == part.kind ? part.kind : LoopKind::Serial;
  joined.annotations.insert(part.annotations.begin(), part.annotations.end());
  if (!part.intrinsic.empty()) joined.intrinsic = part.intrinsic;
}

Loop header_of(const Loop& loop) {
  return {.id = loop.id,
          .var = loop.var,
          .extent = loop.extent,
          .kind = loop.kind,
          .annotations = loop.annotations,
          .intrinsic = loop.intrinsic};
}

void for_each_stage(std::vector<Node>& body, const std::function<void(Stage&)>& visit) {
  for (Node& node : body) {
    if (auto* loop = std::get_if<Loop>(&node)) {
      for_each_stage(loop->body, visit);
    } else {
      visit(std::get<Stage>(node));
    }
  }
}

void rebind(Stage& stage, const Substitution& loops) {
  stage.bindings = substitute(stage.bindings, loops);
  stage.reduction_bindings = substitute(stage.reduction_bindings, loops);
  stage.predicate = substitute(stage.predicate, loops);
}

void rebind(std::vector<Node>& body, const Substitution& loops) {
  for_each_stage(body, [&](Stage& stage) { rebind(stage, loops); });
}

void redirect_loads(Stage& stage, TensorName from, TensorName to) {
  stage.definition.value = transform(stage.definition.value, [&](Expr e) {
    return e.op() == Op::Load && e.tensor() == from ? e.arena().load(to, e.type(), e.operands())
                                                    : e;
  });
}

}  // namespace tilesmith
