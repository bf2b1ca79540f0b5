#include "ir/site.h"

#include <algorithm>

#include "ir/traverse.h"

namespace tilesmith {
namespace {

void collect_sites(std::span<const Node> body, LoopPath& around, std::vector<Site>& sites) {
  for (const Node& node : body) {
    if (const auto* loop = std::get_if<Loop>(&node)) {
      around.push_back(loop);
      collect_sites(loop->body, around, sites);
      around.pop_back();
    } else {
      sites.push_back({.stage = &std::get<Stage>(node), .loops = around});
    }
  }
}

bool mentions(std::span<const Expr> bindings, const Loop& loop) {
  return std::ranges::any_of(bindings, [&](Expr binding) { return contains(binding, loop.var); });
}

/// The number of loops outside those through which the stage carries its own results: the loops of
/// its reduction, and of its steps.
size_t carried_depth(const Site& site) {
  const Stage& stage = *site.stage;
  if (!stage.definition.step) return site.reduction_depth();
  const Expr step = stage.bindings[step_axis(stage.definition)];
  const auto first =
      std::ranges::find_if(site.loops, [&](const Loop* loop) { return contains(step, loop->var); });
  return std::min<size_t>(site.reduction_depth(), first - site.loops.begin());
}

/// Leaves the loops around it in `path`.
template <class Entity, class Id>
const Entity* descend_to(Id id, std::span<const Node> body, LoopPath& path) {
  for (const Node& node : body) {
    if (const auto* entity = std::get_if<Entity>(&node); entity != nullptr && entity->id == id)
      return entity;
    if (const auto* loop = std::get_if<Loop>(&node)) {
      path.push_back(loop);
      if (const auto* found = descend_to<Entity>(id, loop->body, path)) return found;
      path.pop_back();
    }
  }
  return nullptr;
}

}  // namespace

bool Site::is_under(LoopId loop) const {
  return std::ranges::count(loops, loop, &Loop::id) > 0;
}

bool Site::reduces_over(const Loop& loop) const {
  return mentions(stage->reduction_bindings, loop);
}

bool Site::reduces_across(const Loop& loop) const {
  return is_thread(loop.kind) && reduces_over(loop) && !mentions(stage->bindings, loop);
}

bool Site::varies_with(const Loop& loop) const {
  return axis_of(loop).extent > 1 && (mentions(stage->bindings, loop) || reduces_over(loop) ||
                                      contains(stage->predicate, loop.var));
}

size_t Site::reduction_depth() const {
  auto outermost = loops.end();
  for (const Expr binding : stage->reduction_bindings) {
    for (const Expr var : variables_in(binding)) {
      outermost = std::ranges::find(loops.begin(), outermost, var, &Loop::var);
    }
  }
  return outermost - loops.begin();
}

size_t Site::attachment_depth() const {
  size_t depth = loops.size();
  while (depth > 0 && loops[depth - 1]->body.size() == 1) --depth;
  return depth;
}

std::vector<Site> sites_of(const Program& program) {
  return sites_of(program.body);
}

std::vector<Site> sites_of(std::span<const Node> nests) {
  std::vector<Site> sites;
  sites.reserve(nests.size());
  LoopPath around;
  collect_sites(nests, around, sites);
  return sites;
}

std::optional<Site> find_site(std::span<const Node> nests, StageId stage) {
  Site site;
  site.stage = descend_to<Stage>(stage, nests, site.loops);
  if (site.stage == nullptr) return std::nullopt;
  return site;
}

LoopPath path_to(std::span<const Node> nests, LoopId loop) {
  LoopPath path;
  if (const auto* found = descend_to<Loop>(loop, nests, path)) path.push_back(found);
  return path;
}

size_t shared_depth(const LoopPath& a, const LoopPath& b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

std::vector<Axis> axes_of(std::span<const Loop* const> loops) {
  std::vector<Axis> axes(loops.size());
  std::ranges::transform(loops, axes.begin(), [](const Loop* loop) { return axis_of(*loop); });
  return axes;
}

bool reads(const Stage& stage, TensorName tensor) {
  return tensor != stage.tensor &&
         loads_any(stage.definition.value, [&](TensorName read) { return read == tensor; });
}

std::vector<Site> writers_of(std::span<const Site> sites, TensorName tensor) {
  std::vector<Site> found;
  std::ranges::copy_if(sites, std::back_inserter(found),
                       [&](const Site& s) { return s.stage->tensor == tensor; });
  return found;
}

std::vector<Site> readers_of(std::span<const Site> sites, TensorName tensor) {
  std::vector<Site> found;
  std::ranges::copy_if(sites, std::back_inserter(found),
                       [&](const Site& s) { return reads(*s.stage, tensor); });
  return found;
}

std::vector<Site> writers_of(const Program& program, TensorName tensor) {
  return writers_of(sites_of(program), tensor);
}

std::vector<Site> readers_of(const Program& program, TensorName tensor) {
  return readers_of(sites_of(program), tensor);
}

std::set<TensorName> inputs_of(const Stage& stage) {
  std::set<TensorName> tensors;
  for (const Expr load : loads_in(stage.definition.value)) tensors.insert(load.tensor());
  tensors.erase(stage.tensor);
  return tensors;
}

Users::Users(std::span<const Site> sites) {
  for (const Site& site : sites) {
    std::set<TensorName> tensors = inputs_of(*site.stage);
    tensors.insert(site.stage->tensor);
    for (const TensorName tensor : tensors) sites_[tensor].push_back(site);
  }
}

std::span<const Site> Users::of(TensorName tensor) const {
  const auto found = sites_.find(tensor);
  return found == sites_.end() ? std::span<const Site>() : found->second;
}

LoopPath home_of(std::span<const Site> sites, const Buffer& buffer) {
  if (buffer.role != Role::Let) return {};
  std::optional<LoopPath> home;
  for (const Site& site : sites) {
    const bool writes = site.stage->tensor == buffer.name;
    if (!writes && !reads(*site.stage, buffer.name)) continue;
    if (!home) home = site.loops;
    home->resize(
        std::min(shared_depth(*home, site.loops), writes ? carried_depth(site) : SIZE_MAX));
  }
  if (!home) return {};
  if (buffer.rolling)
    home->erase(std::ranges::find(*home, buffer.rolling->loop, &Loop::id), home->end());
  return *home;
}

Expr in_loop_terms(const Stage& stage, Expr e) {
  Substitution bound;
  for (size_t i = 0; i < stage.bindings.size(); ++i) {
    bound.emplace(stage.definition.axes[i].var, stage.bindings[i]);
  }
  for (size_t i = 0; i < stage.reduction_bindings.size(); ++i) {
    bound.emplace(stage.definition.reduction_axes[i].var, stage.reduction_bindings[i]);
  }
  return substitute(e, bound);
}

}  // namespace tilesmith
