#include "lower/stores.h"

#include "ir/build.h"
#include "lower/walk.h"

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

}  // namespace

std::optional<Buffer> best_term_buffer(const Program& program, const Stage& stage) {
  if (!stage.definition.reducer || !finds_index(*stage.definition.reducer)) return std::nullopt;
  Buffer best = program.buffer(stage.tensor);
  best.name = program.arena->tensor(best.name.str() + ".best");
  best.role = Role::Let;
  best.type = stage.definition.value.type();
  return best;
}

Store store_to(Expr load, Expr value) {
  return {load.tensor(), {load.operands().begin(), load.operands().end()}, value};
}

Progress progress_at(const Program& program, const Stage& stage, std::span<const Expr> indices) {
  Arena& arena = *program.arena;
  Progress loads = {arena.load(stage.tensor, program.buffer(stage.tensor).type, indices)};
  if (const auto best = best_term_buffer(program, stage))
    loads.push_back(arena.load(best->name, best->type, indices));
  return loads;
}

Block merge_into(Reducer reducer, const Progress& own, const Progress& other) {
  const Store term = store_to(own.back(), combine(reducer, own.back(), other.back()));
  if (!finds_index(reducer)) return {term};
  const Expr wins = beats(reducer, other[1], other[0], own[1], own[0]);
  return {store_to(own[0], select(wins, other[0], own[0])), term};
}

Block start_for(const Program& program, const Stage& stage, std::span<const Expr> indices) {
  Arena& arena = *program.arena;
  const Progress own = progress_at(program, stage, indices);
  const Store term =
      store_to(own.back(), identity_of(arena, *stage.definition.reducer, own.back().type()));
  if (own.size() == 1) return {term};
  return {store_to(own[0], arena.integer(Type::I64, 0)), term};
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
  const Expr result = progress_at(program, stage, stage.bindings)[0];
  const Expr term = in_loop_terms(stage, stage.definition.value);
  const Axis reduction = axis_of(*site.loops.back());
  Expr sum = result;
  for (int64_t k = 0; k < reduction.extent; ++k)
    sum = sum + substitute(term, {{reduction.var, program.arena->index(k)}});

  Block tile = {store_to(result, sum)};
  LoopKind kind = LoopKind::Vector;
  for (size_t i = site.loops.size() - 1; i-- > depth; kind = LoopKind::Unrolled) {
    tile = block_of(For{site.loops[i]->var, site.loops[i]->extent, kind, std::move(tile)});
  }
  return tile;
}

}  // namespace

Block work_for(const Program& program, const Site& site, size_t depth) {
  return guarded(site.stage->predicate, depth < site.loops.size()
                                            ? tile_for(program, site, depth)
                                            : stores_for(program, *site.stage));
}

Block guarded(Expr predicate, Block body) {
  const std::vector<Expr> conditions = conjuncts(predicate);
  for (size_t i = conditions.size(); i-- > 0;)
    body = block_of(If{conditions[i], std::move(body), {}});
  return body;
}

}  // namespace tilesmith
