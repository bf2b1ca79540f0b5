// The lane machine's one shortcut: a loop of products, with its addresses stepped and not computed
// anew.

#include "oracle/lanes/warp.h"

namespace tilesmith::oracle {
namespace {

/// One factor's elements, iteration by iteration.
struct Factor {
  const Word* next = nullptr;
  int64_t stride = 0;
  const int64_t* offsets = nullptr;  ///< Of the lanes.
  bool is_row = false;
  bool is_common = false;
  std::array<Word, max_lanes> held;
  LaneValue value;

  [[gnu::always_inline]] void advance(int lanes) {
    value.words = is_row ? next + offsets[0] : held.data();
    if (is_common) {
      held.fill(next[offsets[0]]);
    } else if (!is_row) {
      // A gather instruction is slower than this.
#pragma clang loop vectorize(disable) unroll_count(8)
      for (int lane = 0; lane < lanes; ++lane) held[lane] = next[offsets[lane]];
    }
    next += stride;
  }
};

TILESMITH_WIDE void run_products(const Algebra& algebra, const LaneOperation& operation, Factor& a,
                                 Factor& b, LaneOperands operands, LaneValue& total,
                                 int64_t count) {
  for (int64_t iteration = 0; iteration < count; ++iteration) {
    a.advance(operation.lanes);
    b.advance(operation.lanes);
    algebra.apply(operation, operands, total);
  }
}

}  // namespace

bool Warp::sum_products(const LaneProgram::Step& update, Slot variable, int64_t extent) {
  const LaneProgram::Node& sum = program_.nodes[update.value];
  const auto is_load = [&](Slot slot) {
    return program_.nodes[slot].kind == LaneProgram::Node::Kind::Load;
  };
  if (sum.operation.op != Op::MulAdd || !std::ranges::all_of(sum.operands, is_load) ||
      update.shuffle != 0 || program_.nodes[sum.operands[2]].access != update.access) {
    return false;
  }
  const uint32_t clock = program_.indices[variable].clock;
  set(variable, 0);
  const std::optional<int64_t> row = row_of(update.access);
  if (!row || program_.nodes[sum.operands[2]].clock == clock) return false;
  LaneMemory& memory = *storages_[update.access.storage].memory;

  std::array<Factor, 2> factors;
  for (size_t side = 0; side < 2; ++side) {
    const LaneProgram::Access& access = program_.nodes[sum.operands[side]].access;
    const StorageState& storage = storages_[access.storage];
    if (access.may_race || storage.width > 1 || storage.copies > 1 || storage.memory == &memory ||
        program_.indices[access.varying].clock == clock)
      return false;
    Factor& factor = factors[side];
    for (const auto& [term, times] : program_.indices[access.common].terms) {
      if (term == variable) factor.stride = times;
      if (term != variable && program_.indices[term].clock == clock) return false;
    }
    const __int128 first = __int128{*index(access.common)} + access.constant;
    const __int128 last = first + (__int128{factor.stride} * (extent - 1));
    factor.offsets = index(access.varying);
    const IndexState& spread = indices_[access.varying];
    if (std::min(first, last) + spread.least < 0 ||
        std::max(first, last) + spread.greatest >= storage.size)
      return false;
    factor.next = storage.memory->words() + storage.first + static_cast<int64_t>(first);
    factor.is_row = spread.is_row;
    factor.is_common = spread.least == spread.greatest;
  }
  LaneValue total = {.words = memory.words() + *row, .own = memory.words() + *row};
  world_.spend(extent);
  run_products(world_.algebra, sum.operation, factors[0], factors[1],
               std::array<const LaneValue*, 3>{&factors[0].value, &factors[1].value, &total}, total,
               extent);
  memory.note_change(*row, *row + update.access.lanes);
  return true;
}

}  // namespace tilesmith::oracle
