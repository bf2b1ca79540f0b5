// What a slip in a lowering pass would leave behind.
#include <bit>
#include <map>

#include "fuzz/plants/catalog.h"
#include "fuzz/plants/corrupt.h"
#include "support/rounding.h"

namespace tilesmith::fuzz {
namespace {

/// Whether it is a reduction's: `S[i] = S[i] + term`.
bool is_update(const Store& store) {
  const Expr value = store.value;
  return value.op() != Op::Load && value.operands().size() == 2 && value[0].op() == Op::Load &&
         value[0].tensor() == store.tensor;
}

/// As `rfactor` makes them: `S[i] = S[i] + select(guard, term, identity)`.
bool is_guarded_update(const Store& store) {
  return is_update(store) && store.value[1].op() == Op::Select && store.value[1][2].is_const() &&
         !store.value[1][0].reads_memory();
}

void lose_last_iteration(For& loop) {
  if (loop.kind == LoopKind::Unrolled) loop.extent = max(loop.extent - 1, 0);
}

void lose_last_lane(For& loop) {
  if (loop.kind != LoopKind::Vector || !loop.extent.is_const()) return;
  const int64_t lanes = loop.extent.int_value();
  if (lanes > 4 && !std::has_single_bit(static_cast<uint64_t>(lanes)))
    loop.extent = loop.var.arena().index(lanes - 1);
}

void loosen_guard(If& guard) {
  guard.condition =
      transform(guard.condition, [](Expr e) { return e.op() == Op::Lt ? le(e[0], e[1]) : e; });
}

void open_guard_of_copy(If& guard) {
  const auto* store = only<Store>(guard.then);
  if (store != nullptr && store->value.op() == Op::Load) open_guard(guard);
}

void open_guard_of_start(If& guard) {
  const auto* store = only<Store>(guard.then);
  if (store != nullptr && store->value.is_const()) open_guard(guard);
}

void open_one_of_two_guards(If& guard) {
  if (auto* inner = only<If>(guard.then)) open_guard(*inner);
}

Expr truncate_division(Expr e) {
  return e.op() == Op::FloorDiv ? make(Op::TruncDiv, e.operands()) : e;
}

Expr zero_remainder_by_zero(Expr e) {
  if (e.op() != Op::FloorMod || e.type() == Type::Index) return e;
  return select(ne(e[1], 0), e, 0);
}

Expr compare_for_max(Expr e) {
  return e.op() == Op::Max && is_float(e.type()) ? select(gt(e[0], e[1]), e[0], e[1]) : e;
}

void open_guard_of_term(Store& store) {
  while (is_guarded_update(store))
    store.value = make(store.value.op(), {store.value[0], store.value[1][1]});
}

void pad_term_with_zero(Store& store) {
  if (!is_guarded_update(store)) return;
  const Expr term = store.value[1];
  store.value = make(store.value.op(), {store.value[0], select(term[0], term[1], 0)});
}

/// A reduction over a blocked tensor runs over whole blocks.
void reduce_padding(For& loop) {
  const auto* store = only<Store>(loop.body);
  if (store == nullptr || !is_update(*store) || !loop.extent.is_const()) return;
  for_each_node(store->value[1], [&](Expr e) {
    if (e.op() != Op::FloorDiv || e[0] != loop.var || !e[1].is_const()) return;
    if (const int64_t block = e[1].int_value(); block > 0 && block < 1024)
      loop.extent = e.arena().index(round_up(loop.extent.int_value(), block));
  });
}

/// `max(S[i], 0.0)` is applied after each term of the sum S.
void clamp_partial_sums(Block& body) {
  std::map<TensorName, Expr> floors;
  for_each_statement(body, [&](Statement& statement) {
    const auto* store = std::get_if<Store>(&statement);
    if (store == nullptr || is_update(*store)) return;
    for_each_node(store->value, [&](Expr e) {
      if (e.op() == Op::Max && e[0].op() == Op::Load && e[1].is_const())
        floors.emplace(e[0].tensor(), e[1]);
    });
  });
  for_each_statement(body, [&](Statement& statement) {
    auto* store = std::get_if<Store>(&statement);
    if (store != nullptr && is_update(*store) && floors.contains(store->tensor))
      store->value = max(store->value, floors.at(store->tensor));
  });
}

/// A loop of one iteration is gone, though a later step has marked it and its variable is in use.
void forget_unit_loops(Block& body) {
  replace_statements(body, [](Statement statement) {
    auto* loop = std::get_if<For>(&statement);
    const bool is_lost = loop != nullptr && loop->extent.is(1) && loop->kind != LoopKind::Serial;
    return is_lost ? std::move(loop->body) : block_of(std::move(statement));
  });
}

void shorten_buffer(Allocate& allocate) {
  Shape& shape = allocate.buffer.shape;
  if (allocate.buffer.scope == Scope::Local && !shape.empty() && shape.back() > 1) --shape.back();
}

void share_scratch_among_workers(Block& body) {
  replace_statements(body, [](Statement statement) {
    auto* loop = std::get_if<For>(&statement);
    auto* inner =
        loop != nullptr && loop->kind == LoopKind::Parallel ? only<Allocate>(loop->body) : nullptr;
    if (inner == nullptr) return block_of(std::move(statement));
    Allocate outer = std::move(*inner);
    loop->body = std::move(outer.body);
    outer.body = block_of(std::move(statement));
    return block_of(std::move(outer));
  });
}

void start_at_zero(Allocate& allocate) {
  if (allocate.offset) allocate.offset = 0;
}

/// The slow version of a loop's body, for its edges, is never taken.
void always_take_fast_path(If& branch) {
  if (!branch.otherwise.empty()) open_guard(branch);
}

Expr fuse_product(Expr e) {
  const bool adds = e.op() == Op::Add || e.op() == Op::Sub;
  if (!adds || !is_float(e.type()) || e[0].op() != Op::Mul) return e;
  return make(Op::Fma, {e[0][0], e[0][1], e.op() == Op::Add ? e[1] : -e[1]});
}

/// A sum of 16-bit floats is rounded to 16 bits after each term.
void narrow_accumulator(Store& store) {
  if (store.tensor.str().ends_with(".wide"))
    store.value = cast(Type::F32, cast(Type::BF16, store.value));
}

}  // namespace

std::vector<PlantedFault> lowering_faults() {
  using enum PlantedFault::Fires;
  using After = KernelCorruption;
  return {
      {"short-unroll", Broadly, After{"expand", each<For, lose_last_iteration>}},
      {"inclusive-guard", AtBoundary, After{"expand", each<If, loosen_guard>}},
      {"truncated-floor",
       AtBoundary,
       After{"expand", each_value<truncate_division>},
       {"arith/negative-dividend-in-an-address.tile"}},
      {"zero-remainder",
       AtBoundary,
       After{"expand", each_value<zero_remainder_by_zero>},
       {"arith/data-division-never-traps.tile"}},
      {"max-drops-nan",
       AtBoundary,
       After{"expand", each_value<compare_for_max>},
       {"arith/float-edges.tile"}},
      {"fused-product",
       Broadly,
       After{"expand", each_value<fuse_product>},
       {"values/products-round-as-written.tile"}},
      {"narrow-accumulator",
       Broadly,
       After{"expand", each<Store, narrow_accumulator>},
       {"values/sums-of-16-bit-floats.tile"}},
      {"unguarded-copy",
       AtBoundary,
       After{"expand", each<If, open_guard_of_copy>},
       {"schedule/caches-after-an-uneven-split.tile"}},
      {"unguarded-start",
       AtBoundary,
       After{"expand", each<If, open_guard_of_start>},
       {"schedule/initializer-keeps-the-tail-guard.tile"}},
      {"one-guard-of-two",
       WhereStepsMeet,
       After{"expand", each<If, open_one_of_two_guards>},
       {"schedule/inner-split-wider-than-its-loop.tile"}},
      {"unguarded-partial",
       AtBoundary,
       After{"expand", each<Store, open_guard_of_term>},
       {"schedule/rfactor-twice.tile"}},
      {"zero-for-identity",
       AtBoundary,
       After{"expand", each<Store, pad_term_with_zero>},
       {"schedule/rfactor-with-empty-partials.tile"}},
      {"reduced-padding",
       AtBoundary,
       After{"expand", each<For, reduce_padding>},
       {"schedule/layout-with-padding.tile"}},
      {"epilogue-in-reduction", WhereStepsMeet, After{"expand", clamp_partial_sums}},
      {"stale-unit-loop", AtBoundary, After{"expand", forget_unit_loops}},
      {"short-local-buffer",
       Broadly,
       After{"compact", each<Allocate, shorten_buffer>},
       {"field/winograd-tile-per-thread.tile"}},
      {"shared-scratch",
       WhereStepsMeet,
       After{"compact", share_scratch_among_workers},
       {"schedule/overlapping-tiles-in-parallel.tile"}},
      {"fast-path-at-edges", AtBoundary, After{"peel", each<If, always_take_fast_path>}},
      {"short-vector-tail", AtBoundary, After{"assign-lanes", each<For, lose_last_lane>}},
      {"overlapping-storage", WhereStepsMeet, After{"plan-storage", each<Allocate, start_at_zero>}},
  };
}

}  // namespace tilesmith::fuzz
