// Up to 64 lanes that go through a program's statements together, and the values that they hold.
#pragma once

#include <deque>
#include <unordered_map>

#include "oracle/interpret/execution.h"
#include "oracle/lanes/memory.h"

namespace tilesmith::oracle {

constexpr LaneMask first_lanes(int64_t count) {
  return count >= max_lanes ? ~LaneMask{0} : (LaneMask{1} << count) - 1;
}

/// What all the warps of one run have in common.
struct LaneWorld {
  const LaneProgram& program;
  const Algebra& algebra;
  int64_t budget;  ///< Of stores, and of the indices that gathers try.
  /// By region. Each warp has its own of those that belong to a lane.
  std::vector<std::optional<LaneMemory>> memories = {};
  TeamTime time = {};
  bool finds_races = true;
  /// The hash of all that a gather could read, by a hash of where it reads.
  std::unordered_map<Word, Word> choices = {};

  void spend(int64_t steps = 1) {
    budget -= steps;
    if (budget < 0) throw CannotFollow{"a kernel that takes so many steps"};
  }
};

class Warp {
 public:
  using Slot = LaneProgram::Slot;

  /// Its lanes are the threads from `first_thread` on, or else those of a CPU's vector loops.
  Warp(LaneWorld& world, std::optional<int64_t> first_thread);

  void set(Slot variable, int64_t value) {
    *indices_[variable].values = value;
    ++clocks_[program_.indices[variable].clock];
  }
  /// One value, or one for each of the index's lanes.
  const int64_t* index(Slot slot) {
    IndexState& state = indices_[slot];
    if (state.computed_at != *state.clock) compute(slot);
    return state.values;
  }
  /// Those in which it is not 0.
  LaneMask lanes_where(Slot condition);
  /// Throws a Fault.
  void store(const LaneProgram::Step& step, LaneMask mask);
  /// Runs a whole loop whose one statement is `T[i] = muladd(A[...], B[...], T[i])`, which is most
  /// of the work of plain loops. False, with nothing done, unless it is such a loop and all its
  /// reads are in bounds.
  bool sum_products(const LaneProgram::Step& update, Slot variable, int64_t extent);
  void allocate(uint32_t storage) { storages_[storage].memory->forget(); }

 private:
  struct IndexState {
    int64_t* values = nullptr;
    const uint64_t* clock = nullptr;
    uint64_t computed_at = 0;
    // Of a sum.
    int64_t least = 0;
    int64_t greatest = 0;
    bool is_row = false;  ///< Whether each lane has one more than the last.
  };
  struct NodeState {
    LaneValue value;
    const LaneValue* result = nullptr;  ///< For a `select`, perhaps that of one side.
    uint64_t computed_at = 0;
    uint64_t version = 0;
    LaneMask mask = 0;
  };
  struct StorageState {
    LaneMemory* memory;
    int64_t size;    ///< In elements.
    int64_t first;   ///< Its first word.
    int64_t width;   ///< The words of an element.
    int64_t copies;  ///< If each lane has its own, they lie side by side.
  };
  using Places = std::array<int64_t, max_lanes>;

  void compute(Slot slot);
  const LaneValue& value(Slot slot, LaneMask mask);
  void compute(const LaneProgram::Node& node, NodeState& state, LaneMask mask);

  /// The first word, if the lanes access a row of them and need no watching.
  std::optional<int64_t> row_of(const LaneProgram::Access& access);
  /// Each lane's first word. Throws a Fault for those in `mask`. `further` is added to the offsets.
  void find_places(const LaneProgram::Access& access, LaneMask mask, bool writes, Places& places,
                   const int64_t* further = nullptr);
  void load(const LaneProgram::Access& access, LaneMask mask, LaneValue& to,
            const int64_t* further = nullptr);
  void gather(const LaneProgram::Node& node, LaneMask mask, LaneValue& to);
  [[noreturn]] void fail(Finding::Kind kind, const LaneProgram::Access& access, int64_t element,
                         std::string_view what) const;

  LaneWorld& world_;
  const LaneProgram& program_;
  std::optional<int64_t> first_thread_;
  std::vector<uint64_t> clocks_;
  uint64_t statements_ = 0;
  std::vector<int64_t> index_values_;
  std::vector<Word> node_words_;
  std::vector<IndexState> indices_;
  std::vector<NodeState> nodes_;
  std::deque<LaneMemory> own_memories_;
  std::vector<StorageState> storages_;
};

}  // namespace tilesmith::oracle
