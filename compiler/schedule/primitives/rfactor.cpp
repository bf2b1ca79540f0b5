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
// Partial results of 16-bit floats are f32, so the whole is still rounded once.
// The number is the place of the new axis. S keeps its spatial loops and that one.

#include <algorithm>

#include "analysis/footprint.h"
#include "analysis/trip_count.h"
#include "ir/build.h"
#include "schedule/legality/dataflow.h"

namespace tilesmith::primitives {
namespace {

constexpr Check rfactor_loop{"rfactor.loop"};
constexpr Check rfactor_nest{"rfactor.nest"};
constexpr Check rfactor_argmax{"rfactor.argmax"};
constexpr Check rfactor_axis{"rfactor.axis"};

/// The stage that reduces over the loop, if its reduction loops serve nothing else.
Refusable<Site> reduction_over(const Edit& edit, const Loop& loop) {
  const std::vector<Site> sites = sites_of(edit.program);
  const auto site =
      std::ranges::find_if(sites, [&](const Site& s) { return s.reduces_over(loop); });
  if (site == sites.end())
    return refuse(rfactor_loop, fmt::format("{} is not a reduction loop", name_of(loop)));
  const Stage& stage = *site->stage;
  if (finds_index(*stage.definition.reducer)) {
    return refuse(
        rfactor_argmax,
        fmt::format("a partial result of {} would have to hold both a value and its index",
                    stage.tensor.str()));
  }
  if (const auto sole = check_sole_writer(edit, stage.id); !sole)
    return std::unexpected(sole.error());
  if (site->attachment_depth() > site->reduction_depth()) {
    return refuse(rfactor_nest, fmt::format("other stages are inside the reduction loops of {}",
                                            stage.tensor.str()));
  }
  for (const Axis& needed : results_of(*site, 0).loops) {
    const Loop& mixed = **std::ranges::find(site->loops, needed.var, &Loop::var);
    if (site->reduces_over(mixed)) {
      return refuse(rfactor_nest,
                    fmt::format("{} fuses a reduction loop with another sort", name_of(mixed)));
    }
  }
  return *site;
}

/// A reduction loop as an axis, under a name that is not among `taken`.
Axis axis_for(const Loop& loop, std::vector<Expr>& taken) {
  std::string name(name_of(loop));
  while (std::ranges::count(taken, name, &Expr::name) > 0) name += '_';
  taken.push_back(loop.var.arena().var(name));
  return {taken.back(), axis_of(loop).extent};
}

/// As `ki` is of `ko * 4 + ki`.
bool is_last_digit(const Stage& stage, Expr var) {
  return std::ranges::any_of(stage.reduction_bindings, [&](Expr binding) {
    return binding.op() == Op::Add && binding[1] == var;
  });
}

/// The stage that makes the partial results, under the site's own loops and with no tensor yet. The
/// factored loop is its axis at `place`, and the other reduction loops are its reduction axes.
Stage partial_stage(const Site& site, const Loop& factored, ptrdiff_t place,
                    const ArithOptions& options) {
  const Stage& whole = *site.stage;
  Arena& arena = factored.var.arena();
  Stage partial{.definition = {.axes = whole.definition.axes}, .bindings = whole.bindings};
  Definition& definition = partial.definition;
  std::vector<Expr> taken = variables_of(definition.axes);
  const Analyzer analyzer = analyzer_at(site.loops, site.loops.size(), options);
  const Expr in_lengths =
      all_of(arena, length_guards(whole.definition.reduction_axes, whole.reduction_bindings));
  Substitution as_axes;
  for (const Loop* loop : site.loops) {
    if (!site.reduces_over(*loop)) continue;
    Axis axis = axis_for(*loop, taken);
    // The lanes of a last digit stay whole, so that they need no mask.
    const Expr trips = trips_under(analyzer, in_lengths, loop->var, {});
    if (loop != &factored || !is_last_digit(whole, loop->var)) axis = fitted(analyzer, axis, trips);
    as_axes.emplace(loop->var, axis.var);
    if (loop == &factored) {
      definition.axes.insert(definition.axes.begin() + place, axis);
      partial.bindings.insert(partial.bindings.begin() + place, loop->var);
    } else {
      definition.reducer = whole.definition.reducer;
      definition.reduction_axes.push_back(axis);
      partial.reduction_bindings.push_back(loop->var);
    }
  }

  Substitution terms;
  for (size_t i = 0; i < whole.reduction_bindings.size(); ++i) {
    terms.emplace(whole.definition.reduction_axes[i].var,
                  substitute(whole.reduction_bindings[i], as_axes));
  }
  definition.value =
      widened_term(*whole.definition.reducer, substitute(whole.definition.value, terms));
  Expr has_term = partial.predicate = arena.boolean(true);
  for (const Expr conjunct : conjuncts(whole.predicate)) {
    const Expr over_axes = substitute(conjunct, as_axes);
    Expr& kept_in = over_axes == conjunct ? partial.predicate : has_term;
    kept_in = both(kept_in, over_axes);
  }
  has_term = both(has_term, substitute(in_lengths, as_axes));
  if (!has_term.is(1)) {
    definition.value =
        select(has_term, definition.value,
               identity_of(arena, *whole.definition.reducer, definition.value.type()));
  }
  return partial;
}

Outcome apply_rfactor(Edit& edit, const Arguments& arguments) {
  const Loop& factored = edit.loop(arguments.get<LoopId>(0));
  const auto site = reduction_over(edit, factored);
  if (!site) return std::unexpected(site.error());
  Stage total = *site->stage;
  const auto rank = std::ssize(total.bindings);
  int64_t place = arguments.get<int64_t>(1);
  if (place < -rank - 1 || place > rank) {
    return refuse(rfactor_axis, fmt::format("{} has rank {}, so the new axis goes at 0 to {}",
                                            total.tensor.str(), rank, rank));
  }
  if (place < 0) place += rank + 1;

  Stage partial = partial_stage(*site, factored, place, edit.arith());
  const Type type = partial.definition.value.type();
  const Shape shape = extents_of(partial.definition.axes);
  if (const auto size = checked_product(shape); !size) return std::unexpected(size.error());
  partial.id = new_stage_id(edit.program);
  partial.tensor =
      edit.add_buffer(total.tensor.str() + ".rf", type, partial.definition.axes, Scope::Global);

  total.predicate = partial.predicate;
  total.definition.reduction_axes = {partial.definition.axes[place]};
  total.reduction_bindings = {factored.var};
  total.definition.value =
      edit.arena().load(partial.tensor, type, variables_of(partial.definition.axes));

  const size_t depth = site->attachment_depth();
  std::vector<Loop> copies;
  std::vector<Loop> kept;
  Substitution copied;
  for (const Loop* loop : std::span(site->loops).subspan(depth)) {
    copies.push_back(new_loop(edit.program, name_of(*loop), axis_of(*loop).extent));
    copies.back().kind = loop->kind;
    copied.emplace(loop->var, copies.back().var);
    if (loop == &factored || !site->reduces_over(*loop)) kept.push_back(header_of(*loop));
  }
  rebind(partial, copied);

  const Results results = {partial.id};
  const Established established{.serves_readers = partial.tensor, .lost_nothing = total.tensor};
  std::vector<Node>& body = edit.body_at(site->loops, depth);
  const auto old_nest = body.begin() + static_cast<ptrdiff_t>(edit.index_at(*site, depth));
  *old_nest = nested(std::move(kept), std::move(total));
  body.insert(old_nest, nested(std::move(copies), std::move(partial)));
  return checked(edit, results, established);
}

}  // namespace

Primitive rfactor() {
  return {
      {.name = "rfactor",
       .parameters = {{"loop", Parameter::Kind::Loop}, {"factor_axis", Parameter::Kind::Integer}},
       .checks = {rfactor_loop, rfactor_nest, rfactor_argmax, rfactor_axis}},
      Primitive::Gives::Stages,
      apply_rfactor};
}

}  // namespace tilesmith::primitives
