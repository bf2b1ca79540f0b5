// m = merge(a, b)
//
//   for a<8               for m<8
//     B[a] = ...    =>      B[m] = ...
//   for b<8                 C[m] = ...
//     C[b] = ...
//
// The loops above them, up to the one that they share, are merged as well.
// Their extents are equal. Where two of them write one element, the order of those stores must
// stay.

#include <algorithm>
#include <utility>

#include "analysis/access_sets.h"
#include "arith/enumerate.h"
#include "schedule/legality/dataflow.h"

namespace tilesmith::primitives {
namespace {

constexpr Check merge_nest{"merge.nest"};
constexpr Check merge_same_tensor{"merge.same_tensor", true};

/// The loops from `depth` down to one that is to be merged.
struct Chain {
  LoopPath loops;
  size_t index;  ///< Of the outermost, in the body that all chains share.
};

Refusable<std::vector<Chain>> chains_of(Edit& edit, const std::vector<LoopId>& ids, size_t depth) {
  std::vector<Chain> chains;
  for (const LoopId id : ids) {
    LoopPath loops = edit.path(id);
    loops.erase(loops.begin(), loops.begin() + static_cast<ptrdiff_t>(depth));
    if (loops.empty()) return refuse(merge_nest, "it takes two or more loops, none inside another");
    const size_t index = edit.place_of(loops[0]->id).second;
    const bool branches = std::any_of(loops.begin(), loops.end() - 1,
                                      [](const Loop* l) { return l->body.size() > 1; });
    if (branches || std::ranges::count(chains, index, &Chain::index) > 0) {
      return refuse(merge_nest, fmt::format("{} does not have the loops above it to itself",
                                            name_of(*loops.back())));
    }
    if (!chains.empty() && extents_of(axes_of(loops)) != extents_of(axes_of(chains[0].loops))) {
      return refuse(merge_nest,
                    fmt::format("the extents down to {} differ from those down to {}",
                                name_of(*loops.back()), name_of(*chains[0].loops.back())));
    }
    chains.push_back({std::move(loops), index});
  }
  std::ranges::sort(chains, {}, &Chain::index);
  return chains;
}

std::set<TensorName> written_under_two(const Program& program, const std::vector<LoopId>& ids) {
  std::map<TensorName, LoopId> writers;
  std::set<TensorName> tensors;
  for (const Site& site : sites_of(program)) {
    for (const LoopId id : ids) {
      if (site.is_under(id) && writers.try_emplace(site.stage->tensor, id).first->second != id)
        tensors.insert(site.stage->tensor);
    }
  }
  return tensors;
}

/// Whether no store to an element comes in an earlier iteration of `merged` than one that an
/// earlier chain makes to it. It lists them all, or else says no.
bool are_listed_in_order(std::span<const Site> sites, const std::map<StageId, size_t>& chain_of,
                         std::span<const Axis> outer, std::span<const Axis> merged) {
  // By the outer loops and the element: the last iteration that stores to it, in the chains so far.
  std::map<Shape, Shape> latest;
  std::map<Shape, Shape> latest_before;
  for (size_t chain = 0; const Site& site : sites) {
    // Its start would be moved out of the merged loops.
    if (site.stage->definition.reducer && site.stage->part == Stage::Part::Whole) return false;
    if (std::exchange(chain, chain_of.at(site.stage->id)) != chain) latest_before = latest;
    const std::vector<Axis> loops = axes_of(site.loops);
    std::vector<Expr> wanted = variables_of(merged);
    for (const Axis& axis : outer) wanted.push_back(axis.var);
    wanted.insert(wanted.end(), site.stage->bindings.begin(), site.stage->bindings.end());
    const auto is_in_order = [&](std::span<const int64_t> values) {
      const auto middle = values.begin() + std::ssize(merged);
      const Shape iteration(values.begin(), middle);
      const Shape element(middle, values.end());
      latest[element] = std::max(latest[element], iteration);
      const auto before = latest_before.find(element);
      return before == latest_before.end() || before->second <= iteration;
    };
    if (!can_enumerate(loops) || !std::ranges::all_of(wanted, is_index_arithmetic) ||
        !is_index_arithmetic(site.stage->predicate) ||
        !for_each_point(loops, site.stage->predicate, wanted, is_in_order)) {
      return false;
    }
  }
  return true;
}

/// Of the merged loops, which are those from `depth` down to `innermost`. It is so at least where
/// all the stores to one element fall into one iteration.
bool keeps_stores_in_order(const Edit& edit, TensorName tensor, LoopId innermost, size_t depth,
                           const std::map<StageId, size_t>& chain_of) {
  std::vector<Site> sites = writers_of(edit.program, tensor);
  std::erase_if(sites, [&](const Site& site) { return !site.is_under(innermost); });
  std::vector<Access> stores;
  for (const Site& site : sites) {
    // What an empty reduction stores is not among its executions.
    if (has_no_terms(site)) return false;
    stores.push_back(stores_of(site, depth));
  }
  const std::vector<Axis> axes = axes_of(path_to(edit.program, innermost));
  const auto outer = std::span(axes).first(depth);
  const auto merged = std::span(axes).subspan(depth);
  return determines(edit.arith(), outer, stores, merged, edit.program.buffer(tensor).shape) ||
         are_listed_in_order(sites, chain_of, outer, merged);
}

Outcome apply_merge(Edit& edit, const Arguments& arguments) {
  const auto& ids = arguments.get<std::vector<LoopId>>(0);
  const LoopPath first = edit.path(ids[0]);
  size_t depth = first.size();
  for (const LoopId id : ids) depth = std::min(depth, shared_depth(first, edit.path(id)));
  const auto chains = chains_of(edit, ids, depth);
  if (!chains) return std::unexpected(chains.error());
  const std::set<TensorName> rewritten = written_under_two(edit.program, ids);

  std::vector<Loop> loops;
  for (const Loop* loop : chains->front().loops) {
    const bool is_result = loop == chains->front().loops.back();
    loops.push_back(new_loop(edit.program, is_result ? edit.name_for(0, "merged") : name_of(*loop),
                             loop->extent.int_value()));
  }
  std::vector<Node> merged_body;
  std::map<StageId, size_t> chain_of;
  for (const Chain& chain : *chains) {
    Substitution renamed;
    for (size_t i = 0; i < loops.size(); ++i) {
      renamed.emplace(chain.loops[i]->var, loops[i].var);
      absorb(loops[i], *chain.loops[i], &chain == chains->data());
    }
    std::vector<Node> part = chain.loops.back()->body;
    rebind(part, renamed);
    for_each_stage(part, [&](Stage& stage) { chain_of.emplace(stage.id, chain.index); });
    std::ranges::move(part, std::back_inserter(merged_body));
  }
  Loop innermost = std::move(loops.back());
  loops.pop_back();
  innermost.body = std::move(merged_body);
  const LoopId id = innermost.id;
  const Node merged = nested(std::move(loops), std::move(innermost));

  // Stages between the loops may need the first or feed the last: try each place among them.
  std::vector<Node>& body = edit.body_at(first, depth);
  for (size_t i = chains->size(); i-- > 0;)
    body.erase(body.begin() + static_cast<ptrdiff_t>((*chains)[i].index));
  for (size_t index = chains->front().index;; ++index) {
    const auto inserted = body.insert(body.begin() + static_cast<ptrdiff_t>(index), merged);
    for (const TensorName tensor : rewritten) {
      if (edit.enforces(merge_same_tensor) &&
          !keeps_stores_in_order(edit, tensor, id, depth, chain_of)) {
        return refuse(
            merge_same_tensor,
            fmt::format(
                "two of the loops may write one element of {}, and would do so in another order",
                tensor.str()));
      }
    }
    Outcome outcome = checked(edit, {id});
    if (outcome || index + chains->size() > chains->back().index) return outcome;
    body.erase(inserted);
  }
}

}  // namespace

Primitive merge() {
  return {{.name = "merge",
           .parameters = {{"loops", Parameter::Kind::Loops}},
           .checks = {merge_nest, merge_same_tensor}},
          Primitive::Gives::Loops,
          apply_merge};
}

}  // namespace tilesmith::primitives
