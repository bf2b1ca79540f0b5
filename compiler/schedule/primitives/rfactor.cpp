// F = rfactor(ki, 0)
//
//   for ko<4                              for ko<4
//     for ki<4                              for ki<4
//       S[] = sum(ko * 4 + ki; ...)   =>      S.rf[ki] = sum(ko; select(ko * 4 + ki < 13, ..., 0))
//         where ko * 4 + ki < 13          for ki<4
//                                           S[] = sum(ki; S.rf[ki])
//
// Each iteration of the loop gets a partial result of its own, so that it can run in parallel or in
// lanes. Guards on the reduction move into the term, so every partial result is defined.

#include <algorithm>

#include "ir/build.h"
#include "schedule/dataflow.h"
#include "schedule/footprint.h"

namespace tilesmith::primitives {
namespace {

constexpr Check not_reduction_loop{"rfactor.loop"};
constexpr Check shared_loops{"rfactor.nest"};
constexpr Check finds_an_index{"rfactor.argmax"};
constexpr Check bad_axis{"rfactor.axis"};

/// The stage that reduces over the loop, if its reduction loops serve nothing else.
Refusable<Site> reduction_over(const Edit& edit, const Loop& loop) {
  const std::vector<Site> sites = sites_of(edit.program);
  const auto site =
      std::ranges::find_if(sites, [&](const Site& s) { return s.reduces_over(loop); });
  if (site == sites.end())
    return refuse(not_reduction_loop, fmt::format("{} is not a reduction loop", name_of(loop)));
  const Stage& stage = *site->stage;
  if (finds_index(*stage.definition.reducer)) {
    return refuse(
        finds_an_index,
        fmt::format("a partial result of {} would have to hold both a value and its index",
                    stage.tensor.str()));
  }
  if (const auto sole = check_sole_writer(edit, stage.id); !sole)
    return std::unexpected(sole.error());
  if (site->attachment_depth() > site->reduction_depth()) {
    return refuse(shared_loops, fmt::format("other stages are inside the reduction loops of {}",
                                            stage.tensor.str()));
  }
  for (const Axis& needed : results_of(*site, 0).loops) {
    const Loop& mixed = **std::ranges::find(site->loops, needed.var, &Loop::var);
    if (site->reduces_over(mixed)) {
      return refuse(shared_loops,
                    fmt::format("{} fuses a reduction loop with another sort", name_of(mixed)));
    }
  }
  return *site;
}

Outcome apply(Edit& edit, const Arguments& arguments) {
  const Loop& factored = edit.loop(arguments.get<LoopId>(0));
  const auto site = reduction_over(edit, factored);
  if (!site) return std::unexpected(site.error());
  Stage total = *site->stage;
  const auto rank = std::ssize(total.bindings);
  int64_t place = arguments.get<int64_t>(1);
  if (place < -rank - 1 || place > rank) {
    return refuse(bad_axis, fmt::format("{} has rank {}, so the new axis goes at 0 to {}",
                                        total.tensor.str(), rank, rank));
  }
  if (place < 0) place += rank + 1;

  // Each reduction loop becomes an axis of the partial results, named after its loop.
  const size_t depth = site->attachment_depth();
  Stage partial{.id = new_stage_id(edit.program),
                .definition = {.axes = total.definition.axes},
                .bindings = total.bindings};
  std::vector<Loop> copies;
  std::vector<Loop> kept;
  Substitution copied;
  std::vector<Expr> reduced;
  for (const Loop* loop : std::span(site->loops).subspan(depth)) {
    copies.push_back(new_loop(edit.program, name_of(*loop), loop->extent.int_value()));
    copies.back().kind = loop->kind;
    copied.emplace(loop->var, copies.back().var);
    const bool reduces = site->reduces_over(*loop);
    if (reduces) reduced.push_back(loop->var);
    if (!reduces || loop == &factored) {
      kept.push_back(header_of(*loop));
    } else {
      partial.definition.reduction_axes.push_back(axis_of(*loop));
      partial.reduction_bindings.push_back(loop->var);
    }
  }
  const Axis new_axis = axis_of(factored);
  partial.definition.axes.insert(partial.definition.axes.begin() + place, new_axis);
  partial.bindings.insert(partial.bindings.begin() + place, new_axis.var);
  const Shape shape = extents_of(partial.definition.axes);
  if (const auto size = checked_product(shape); !size) return std::unexpected(size.error());

  std::vector<Expr> spatial_guards = conjuncts(total.predicate);
  const auto term_guards = std::ranges::stable_partition(spatial_guards, [&](Expr conjunct) {
    return std::ranges::none_of(reduced, [&](Expr var) { return contains(conjunct, var); });
  });
  const Expr has_term = all_of(edit.arena(), term_guards);
  spatial_guards.erase(term_guards.begin(), term_guards.end());
  Substitution terms;
  for (size_t i = 0; i < total.reduction_bindings.size(); ++i) {
    terms.emplace(total.definition.reduction_axes[i].var, total.reduction_bindings[i]);
  }
  const Reducer reducer = *total.definition.reducer;
  const Expr term = substitute(total.definition.value, terms);
  partial.definition.value =
      has_term.is(1) ? term
                     : select(has_term, term, identity_of(edit.arena(), reducer, term.type()));
  if (!partial.reduction_bindings.empty()) partial.definition.reducer = reducer;
  partial.tensor = edit.add_buffer(total.tensor.str() + ".rf", term.type(), shape, Scope::Global);
  partial.predicate = total.predicate = all_of(edit.arena(), spatial_guards);
  rebind(partial, copied);

  total.definition.reduction_axes = {new_axis};
  total.reduction_bindings = {new_axis.var};
  total.definition.value =
      edit.arena().load(partial.tensor, term.type(), variables_of(partial.definition.axes));

  const StageId id = partial.id;
  const TensorName partials = partial.tensor;
  const TensorName tensor = total.tensor;
  std::vector<Node>& body = edit.body_at(site->loops, depth);
  const auto old_nest = body.begin() + static_cast<ptrdiff_t>(edit.index_at(*site, depth));
  *old_nest = nested(std::move(kept), std::move(total));
  body.insert(old_nest, nested(std::move(copies), std::move(partial)));
  return checked(edit, {id}, {.serves_readers = partials, .lost_nothing = tensor});
}

}  // namespace

Primitive rfactor() {
  return {
      {.name = "rfactor",
       .parameters = {{"loop", Parameter::Kind::Loop}, {"factor_axis", Parameter::Kind::Integer}},
       .checks = {not_reduction_loop, shared_loops, finds_an_index, bad_axis}},
      Primitive::Gives::Stages,
      apply};
}

}  // namespace tilesmith::primitives
