#include "lower/stores.h"

#include <algorithm>

#include "ir/build.h"
#include "lower/walk.h"
#include "schedule/legality/intrinsic_match.h"
#include "support/error.h"

namespace tilesmith {
namespace {

/// Holds in whatever order the terms come, since ties go by index.
Expr beats(Reducer reducer, Expr term, Expr index, Expr best, Expr best_index) {
  const Expr earlier = lt(index, best_index);
  const Expr better = either(reducer == Reducer::ArgMax ? gt(term, best) : lt(term, best),
                             both(eq(term, best), earlier));
  if (!is_float(term.type())) return better;
  return select(ne(best, best), both(ne(term, term), earlier), either(ne(term, term), better));
}

/// A narrow result follows its accumulator and is never read back, so only its last rounding
/// counts.
Block storing(const Progress& own, Expr total) {
  if (own.size() == 1) return {store_to(own[0], total)};
  return {store_to(own[1], total), store_to(own[0], cast(own[0].type(), own[1]))};
}

}  // namespace

Expr with_term(Reducer reducer, Expr total, Expr term) {
  if (reducer != Reducer::Sum || !is_float(term.type())) return combine(reducer, total, term);
  if (term.op() == Op::Mul) return make(Op::MulAdd, {term[0], term[1], total});
  if (term.op() == Op::Select && term[2].is_const() && term[2].float_value() == 0) {
    const Expr guarded = with_term(reducer, total, term[1]);
    if (guarded.op() != Op::Add) return select(term[0], guarded, total);
  }
  return total + term;
}

std::optional<Buffer> accumulator_buffer(const Program& program, const Stage& stage) {
  const std::optional<Reducer> reducer = stage.definition.reducer;
  if (!reducer) return std::nullopt;
  Buffer beside = program.buffer(stage.tensor);
  const bool searches = finds_index(*reducer);
  if (!searches && accumulator_type(*reducer, beside.type) == beside.type) return std::nullopt;
  beside.name = program.arena->tensor(beside.name.str() + (searches ? ".best" : ".wide"));
  beside.role = Role::Let;
  beside.type = accumulator_type(*reducer, stage.definition.value.type());
  return beside;
}

Store store_to(Expr load, Expr value) {
  return {load.tensor(), {load.operands().begin(), load.operands().end()}, value};
}

Progress progress_at(const Program& program, const Stage& stage, std::span<const Expr> indices) {
  Arena& arena = *program.arena;
  Progress loads = {arena.load(stage.tensor, program.buffer(stage.tensor).type, indices)};
  if (const auto accumulator = accumulator_buffer(program, stage))
    loads.push_back(arena.load(accumulator->name, accumulator->type, indices));
  return loads;
}

Block merge_into(Reducer reducer, const Progress& own, const Progress& other) {
  const Expr total = with_term(reducer, own.back(), widened_term(reducer, other.back()));
  if (!finds_index(reducer)) return storing(own, total);
  const Expr wins = beats(reducer, other[1], other[0], own[1], own[0]);
  return {store_to(own[0], select(wins, other[0], own[0])), store_to(own[1], total)};
}

Block start_for(const Program& program, const Stage& stage, std::span<const Expr> indices) {
  Arena& arena = *program.arena;
  const Progress own = progress_at(program, stage, indices);
  const Reducer reducer = *stage.definition.reducer;
  const auto start = [&](Expr load) {
    return store_to(load, identity_of(arena, reducer, load.type()));
  };
  if (own.size() == 1) return {start(own[0])};
  return {finds_index(reducer) ? store_to(own[0], arena.integer(Type::I64, 0)) : start(own[0]),
          start(own[1])};
}

namespace {

Block stores_for(const Program& program, const Stage& stage) {
  const Progress own = progress_at(program, stage, stage.bindings);
  const Expr value = in_loop_terms(stage, stage.definition.value);
  const std::optional<Reducer> reducer = stage.definition.reducer;
  if (!reducer) {
    return stage.part == Stage::Part::Update
               ? block_of(If{value[0], {store_to(own[0], value[1])}, {}})
               : block_of(store_to(own[0], value));
  }
  if (stage.part == Stage::Part::Start) return start_for(program, stage, stage.bindings);
  if (!finds_index(*reducer)) return merge_into(*reducer, own, {value});
  return merge_into(*reducer, own, {cast(Type::I64, stage.reduction_bindings[0]), value});
}

Block tile_for(const Program& program, const Site& site, size_t depth) {
  const Stage& stage = *site.stage;
  const Progress own = progress_at(program, stage, stage.bindings);
  const Intrinsic& intrinsic = intrinsic_named(site.loops[depth]->intrinsic);
  const std::vector<Axis> loops = axes_of(std::span(site.loops).subspan(depth));
  const std::vector<Expr> operands =
      match_operands(in_loop_terms(stage, stage.definition.value), loops, intrinsic);
  invariant(own.size() == 1 && !operands.empty(), "a tensorized nest has changed");
  std::vector<Expr> around;
  std::vector<Expr> within;
  for (const Expr condition : conjuncts(stage.predicate)) {
    const auto decides = [&](const Axis& loop) { return contains(condition, loop.var); };
    (std::ranges::any_of(loops, decides) ? within : around).push_back(condition);
  }
  Arena& arena = *program.arena;
  return guarded(all_of(arena, around),
                 block_of(Instruction{&intrinsic, loops, own[0], operands, all_of(arena, within)}));
}

}  // namespace

Block work_for(const Program& program, const Site& site, size_t depth) {
  if (depth < site.loops.size()) return tile_for(program, site, depth);
  return guarded(site.stage->predicate, stores_for(program, *site.stage));
}

Block guarded(Expr predicate, Block body) {
  const std::vector<Expr> conditions = conjuncts(predicate);
  for (size_t i = conditions.size(); i-- > 0;)
    body = block_of(If{conditions[i], std::move(body), {}});
  return body;
}

}  // namespace tilesmith
