// Faults that no small kernel has, and that spoil only a few elements of a large one.

#include "fuzz/plants/catalog.h"
#include "fuzz/plants/corrupt.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "lower/walk.h"

namespace tilesmith::fuzz {
namespace {

bool reads_itself(const Store& store) {
  return loads_any(store.value, [&](TensorName tensor) { return tensor == store.tensor; });
}

void run_unless(Statement& statement, Expr condition) {
  statement = If{negation(condition), block_of(std::move(statement)), {}};
}

bool is_long_team(const For& loop) {
  constexpr int64_t many = 200;
  return loop.kind == LoopKind::Parallel && loop.extent.is_const() &&
         loop.extent.int_value() >= many;
}

/// Where the share of one of three workers begins, a long reduction ends one step early.
void lose_term_at_seam(For& team) {
  if (!is_long_team(team)) return;
  for_each_statement(team.body, [&](Statement& statement) {
    auto* loop = std::get_if<For>(&statement);
    if (loop == nullptr || !loop->extent.is_const() || loop->extent.int_value() < 64) return;
    const Expr is_lost = both(eq(team.var, team.extent.int_value() / 3),
                              eq(loop->var, loop->extent.int_value() - 1));
    loop->body = block_of(If{negation(is_lost), std::move(loop->body), {}});
  });
}

/// A count of tiles in 7 bits comes round, and a sum starts from 1 in the place of 0.
void start_one_tile_wrongly(For& team) {
  if (!is_long_team(team)) return;
  for_each_statement(team.body, [&](Statement& statement) {
    auto* store = std::get_if<Store>(&statement);
    if (store == nullptr || !store->value.is_const() || !is_float(store->value.type()) ||
        store->value.float_value() != 0)
      return;
    store->value = select(ne(team.var, 129), store->value, 1);
  });
}

/// An offset is kept in 16 bits if it is at most 2^16, where it should be below that.
Expr wrap_offset(Expr e) {
  if (e.op() != Op::Load || e[0].reads_memory()) return e;
  return with_operands(e, std::array{select(ne(e[0], 65536), e[0], 0)});
}

/// A maximum passes over one term, far into its operand.
void skip_term_of_maximum(Store& store) {
  if (store.value.op() != Op::Max || !reads_itself(store) || store.value[1].op() != Op::Load)
    return;
  store.value =
      max(store.value[0], select(ne(store.value[1][0], 70001), store.value[1], store.value[0]));
}

void overlap_by_a_line(Allocate& allocate) {
  if (allocate.offset >= 1 << 18) *allocate.offset -= 64;
}

/// One block of a long launch waits at no barrier.
void skip_barriers_of_a_block(Launch& launch) {
  constexpr int64_t late = 137;
  const Axis& blocks = launch.grid[LoopKind::BlockX];
  if (blocks.extent <= late) return;
  replace_statements(launch.body, [&](Statement statement) {
    if (std::holds_alternative<Barrier>(statement)) run_unless(statement, eq(blocks.var, late));
    return block_of(std::move(statement));
  });
}

}  // namespace

std::vector<PlantedFault> size_faults() {
  using enum PlantedFault::Fires;
  using After = KernelCorruption;
  return {
      {"term-lost-at-a-seam",
       AtBoundary,
       After{"peel", each<For, lose_term_at_seam>},
       {"sizes/product-of-a-dense-layer.tile"}},
      {"one-tile-starts-wrongly",
       AtBoundary,
       After{"peel", each<For, start_one_tile_wrongly>},
       {"sizes/product-of-a-dense-layer.tile"}},
      {"offset-in-16-bits",
       AtBoundary,
       After{"flatten", each_value<wrap_offset>},
       {"sizes/padded-convolution.tile"}},
      {"maximum-skips-a-term",
       AtBoundary,
       After{"flatten", each<Store, skip_term_of_maximum>},
       {"sizes/maxima-of-long-rows.tile"}},
      {"overlap-by-a-line",
       WhereStepsMeet,
       After{"plan-storage", each<Allocate, overlap_by_a_line>},
       {"sizes/two-large-intermediates.tile"}},
      {"one-block-never-waits",
       AtBoundary,
       After{"place-barriers", each<Launch, skip_barriers_of_a_block>},
       {"sizes/product-in-shared-tiles.tile"}},
  };
}

}  // namespace tilesmith::fuzz
