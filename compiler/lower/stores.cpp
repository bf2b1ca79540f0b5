#include "lower/stores.h"

#include "ir/build.h"
#include "lower/walk.h"

namespace tilesmith {
namespace {

/// A store, and a load of the same element.
struct Element {
  TensorName tensor;
  Expr load;

  Element(Arena& arena, TensorName name, Type type, std::span<const Expr> indices)
      : tensor(name), load(arena.load(name, type, indices)) {}
  Store set(Expr value) const {
    return {tensor, {load.operands().begin(), load.operands().end()}, value};
  }
};

Element result_at(const Program& program, const Stage& stage, std::span<const Expr> indices) {
  return {*program.arena, stage.tensor, program.buffer(stage.tensor).type, indices};
}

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

Block start_for(const Program& program, const Stage& stage, std::span<const Expr> indices) {
  Arena& arena = *program.arena;
  const Element result = result_at(program, stage, indices);
  const Expr identity =
      identity_of(arena, *stage.definition.reducer, stage.definition.value.type());
  if (const auto best = best_term_buffer(program, stage)) {
    return {result.set(arena.integer(Type::I64, 0)),
            Element(arena, best->name, best->type, indices).set(identity)};
  }
  return {result.set(identity)};
}

Block stores_for(const Program& program, const Stage& stage) {
  const Element result = result_at(program, stage, stage.bindings);
  const Expr value = in_loop_terms(stage, stage.definition.value);
  const std::optional<Reducer> reducer = stage.definition.reducer;
  if (!reducer) {
    return stage.part == Stage::Part::Update ? block_of(If{value[0], {result.set(value[1])}, {}})
                                             : block_of(result.set(value));
  }
  if (stage.part == Stage::Part::Start) return start_for(program, stage, stage.bindings);
  if (const auto buffer = best_term_buffer(program, stage)) {
    const Element best(*program.arena, buffer->name, buffer->type, stage.bindings);
    const Expr index = cast(Type::I64, stage.reduction_bindings[0]);
    return {result.set(
                select(beats(*reducer, value, index, best.load, result.load), index, result.load)),
            best.set(combine(*reducer, best.load, value))};
  }
  return {result.set(combine(*reducer, result.load, value))};
}

Block tile_for(const Program& program, const Site& site, size_t depth) {
  const Stage& stage = *site.stage;
  const Element result = result_at(program, stage, stage.bindings);
  const Expr term = in_loop_terms(stage, stage.definition.value);
  const Axis reduction = axis_of(*site.loops.back());
  Expr sum = result.load;
  for (int64_t k = 0; k < reduction.extent; ++k)
    sum = sum + substitute(term, {{reduction.var, program.arena->index(k)}});

  Block tile = {result.set(sum)};
  LoopKind kind = LoopKind::Vector;
  for (size_t i = site.loops.size() - 1; i-- > depth; kind = LoopKind::Unrolled) {
    tile = block_of(For{site.loops[i]->var, site.loops[i]->extent, kind, std::move(tile)});
  }
  return guarded(stage.predicate, std::move(tile));
}

Block guarded(Expr predicate, Block body) {
  const std::vector<Expr> conditions = conjuncts(predicate);
  for (size_t i = conditions.size(); i-- > 0;)
    body = block_of(If{conditions[i], std::move(body), {}});
  return body;
}

}  // namespace tilesmith
