// Faults that need an open size, a scan, a fold or a scatter to show.

#include <algorithm>
#include <array>

#include "analysis/scatter.h"
#include "fuzz/plants/catalog.h"
#include "fuzz/plants/corrupt.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "lower/walk.h"

namespace tilesmith::fuzz {
namespace {

/// `(n + 3) // 4` tiles become `n // 4`.
void round_trips_down(For& loop) {
  loop.extent = transform(loop.extent, [](Expr e) {
    const bool rounds_up = e.op() == Op::FloorDiv && e[0].op() == Op::Add && e[0][1].is_const();
    return rounds_up ? floordiv(e[0][0], e[1]) : e;
  });
}

/// A loop tests its condition at its end.
void run_once_at_least(For& loop) {
  if (loop.extent.has_sizes()) loop.extent = max(loop.extent, 1);
}

void forget_open_offset(Allocate& allocate) {
  allocate.open_offset = {};
}

/// Rows are read as if each were as long as it can be.
Expr stride_by_capacity(Expr e) {
  if (e.op() != Op::Load) return e;
  const Expr offset = transform(e[0], [](Expr part) {
    const bool is_stride = part.op() == Op::Mul && part[1].op() == Op::Size;
    return is_stride ? part[0] * part[1].most() : part;
  });
  return with_operands(e, std::array{offset});
}

/// Whether the store reads another element of its tensor. If there is a `var`, one that depends on
/// it.
bool reads_neighbour(const Store& store, Expr var) {
  return std::ranges::any_of(loads_in(store.value), [&](Expr load) {
    return load.tensor() == store.tensor && (!var || contains(load, var)) &&
           !std::ranges::equal(load.operands(), store.indices);
  });
}

/// A loop that carries a value from one iteration to the next is taken for independent.
void run_steps_backwards(For& loop) {
  bool carries = false;
  for_each_statement(loop.body, [&](Statement& statement) {
    const auto* store = std::get_if<Store>(&statement);
    carries = carries || (store != nullptr && reads_neighbour(*store, loop.var));
  });
  if (carries) substitute(loop.body, {{loop.var, loop.extent - 1 - loop.var}});
}

/// No two terms of a scatter are thought to go to one place.
void overwrite_in_scatter(For& loop) {
  if (!only_iteration(loop)) return;
  for_each_statement(loop.body, [](Statement& statement) {
    auto* store = std::get_if<Store>(&statement);
    if (store == nullptr || store->value.op() == Op::Select) return;
    const bool is_first = store->value[0].op() == Op::Select;
    const Expr term = store->value[is_first ? 0 : 1];
    store->value = select(term[0], term[1], store->value[is_first ? 1 : 0]);
  });
}

/// A scan whose storage is folded keeps half the steps that it should.
void halve_window(Allocate& allocate) {
  const Buffer& buffer = allocate.buffer;
  bool is_scan = false;
  for_each_statement(allocate.body, [&](Statement& statement) {
    const auto* store = std::get_if<Store>(&statement);
    is_scan = is_scan ||
              (store != nullptr && store->tensor == buffer.name && reads_neighbour(*store, {}));
  });
  if (!is_scan) return;
  rewrite_accesses(allocate.body, [&](TensorName tensor, IndexList indices) {
    for (size_t i = 0; tensor == buffer.name && i < indices.size(); ++i) {
      const int64_t window = buffer.shape[i];
      if (window > 1 && indices[i].op() == Op::FloorMod && indices[i][1].is(window))
        indices[i] = floormod(indices[i][0], window / 2);
    }
    return indices;
  });
}

}  // namespace

std::vector<PlantedFault> open_faults() {
  using enum PlantedFault::Fires;
  using After = KernelCorruption;
  constexpr auto open = PlantedFault::Area::OpenSizes;
  constexpr auto closed = PlantedFault::Area::Lowering;
  return {
      {"open-tail-dropped",
       AtBoundary,
       After{"fit-loops", each<For, round_trips_down>},
       {"open/split-of-an-open-loop.tile"},
       open},
      {"empty-loop-runs-once",
       AtBoundary,
       After{"fit-loops", each<For, run_once_at_least>},
       {"open/sum-of-no-terms.tile"},
       open},
      {"open-buffers-overlap",
       WhereStepsMeet,
       After{"plan-storage", each<Allocate, forget_open_offset>},
       {"open/two-open-intermediates.tile"},
       open},
      {"stride-by-capacity",
       Broadly,
       After{"flatten", each_value<stride_by_capacity>},
       {"open/fused-open-loops.tile"},
       open},
      {"steps-run-backwards",
       Broadly,
       After{"simplify", each<For, run_steps_backwards>},
       {"scans/running-sum.tile"},
       closed},
      {"window-too-short",
       Broadly,
       After{"expand", each<Allocate, halve_window>},
       {"tuples/accumulators-change-at-once.tile"},
       closed},
      {"scatter-overwrites",
       AtBoundary,
       After{"simplify", each<For, overwrite_in_scatter>},
       {"scans/histogram.tile"},
       closed},
  };
}

}  // namespace tilesmith::fuzz
