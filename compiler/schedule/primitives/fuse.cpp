// f = fuse(i, j)
//
//   for i<3                 for f<12
//     for j<4         =>      B[f // 4, f % 4] = ...
//       B[i, j] = ...
//
// Joins a perfect nest, of spatial and reduction loops alike. Loops of different kinds give a
// serial one, here and in `merge`.

#include <algorithm>

#include "analysis/footprint.h"
#include "ir/build.h"
#include "schedule/legality/dataflow.h"

namespace tilesmith::primitives {
namespace {

constexpr Check fuse_nest{"fuse.nest"};
constexpr Check fuse_empty_reduction{"fuse.empty_reduction"};

/// Where the loops are the parts of a split, `outer * 4 + inner` is the fused loop itself. Were it
/// left as `f // 4 * 4 + f % 4`, each such pair of steps would add to every index and guard.
void rejoin(Stage& stage, std::span<const Axis> parts, Expr fused) {
  Expr whole = parts[0].var;
  for (const Axis& part : parts.subspan(1)) whole = (whole * part.extent) + part.var;
  const auto rejoined = [&](Expr root) {
    return transform(root, [&](Expr e) { return e == whole ? fused : e; });
  };
  for (auto* bindings : {&stage.bindings, &stage.reduction_bindings})
    std::ranges::transform(*bindings, bindings->begin(), rejoined);
  // Of two bounds on it in a row, the second is an earlier split's, and so the tighter.
  std::vector<Expr> guards;
  const auto is_bound = [&](Expr e) {
    return e.op() == Op::Lt && e[0] == fused && e[1].is_const();
  };
  for (const Expr guard : conjuncts(rejoined(stage.predicate))) {
    if (!guards.empty() && is_bound(guards.back()) && is_bound(guard) &&
        guard[1].int_value() <= guards.back()[1].int_value())
      guards.pop_back();
    guards.push_back(guard);
  }
  stage.predicate = all_of(fused.arena(), guards);
}

Outcome apply_fuse(Edit& edit, const Arguments& arguments) {
  const auto& ids = arguments.get<std::vector<LoopId>>(0);
  std::vector<const Loop*> chain;
  for (const LoopId id : ids) {
    const Loop* loop = &edit.loop(id);
    if (!chain.empty() &&
        (chain.back()->body.size() != 1 || std::get_if<Loop>(chain.back()->body.data()) != loop)) {
      return refuse(fuse_nest, fmt::format("{} is not the whole body of {}", name_of(*loop),
                                           name_of(*chain.back())));
    }
    chain.push_back(loop);
  }
  const std::vector<Axis> parts_of_it = axes_of(chain);
  const Shape extents = extents_of(parts_of_it);
  const auto product = checked_product(extents);
  if (!product) return std::unexpected(product.error());

  // Whether it joins a reduction loop with a loop of another sort.
  bool mixes = false;
  for (const Site& site : sites_of(edit.program)) {
    const auto reduces = [&](const Loop* loop) { return site.reduces_over(*loop); };
    if (std::ranges::all_of(chain, reduces) || std::ranges::none_of(chain, reduces)) continue;
    mixes = true;
    if (has_no_terms(site)) {
      return refuse(fuse_empty_reduction,
                    fmt::format("{} has no terms, so the fused loop would not reach its elements",
                                element_text(*site.stage)));
    }
  }

  Loop fused = new_loop(edit.program, edit.name_for(0, "fused"), *product);
  Substitution parts;
  Expr rest = fused.var;
  for (size_t i = chain.size(); i-- > 1;) {
    parts.emplace(chain[i]->var, floormod(rest, std::max<int64_t>(extents[i], 1)));
    rest = floordiv(rest, std::max<int64_t>(extents[i], 1));
  }
  parts.emplace(chain[0]->var, rest);
  for (const Loop* loop : chain) absorb(fused, *loop, loop == chain.front());
  fused.body = std::move(edit.loop(ids.back()).body);
  for_each_stage(fused.body, [&](Stage& stage) { rejoin(stage, parts_of_it, fused.var); });
  rebind(fused.body, parts);

  const LoopId id = fused.id;
  auto [body, index] = edit.place_of(ids.front());
  body[index] = std::move(fused);
  if (mixes) {
    if (const auto once = check_repeats(edit); !once) return std::unexpected(once.error());
  }
  return Results{id};
}

}  // namespace

Primitive fuse() {
  return {{.name = "fuse",
           .parameters = {{"loops", Parameter::Kind::Loops}},
           .checks = {fuse_nest, fuse_empty_reduction}},
          Primitive::Gives::Loops,
          apply_fuse};
}

}  // namespace tilesmith::primitives
