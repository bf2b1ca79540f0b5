#include "oracle/interpret/ptx/machine.h"

#include <algorithm>

#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle::ptx {
namespace {

using Flow = Instruction::Flow;

/// Where a warp's lanes are in the code.
class Progress {
 public:
  explicit Progress(Mask lanes) : alive_(lanes) { move(lanes, 0); }

  Mask alive() const { return alive_; }
  /// The lanes at each place, from the lowest.
  const std::map<size_t, Mask>& groups() const { return groups_; }
  void leave(Mask lanes, size_t place) {
    Mask& left = groups_.at(place);
    left &= ~lanes;
    if (left == 0) groups_.erase(place);
  }
  void move(Mask lanes, size_t place) {
    if (lanes != 0) groups_[place] |= lanes;
  }
  void end(Mask lanes) { alive_ &= ~lanes; }

 private:
  Mask alive_;
  std::map<size_t, Mask> groups_;
};

class Machine {
 public:
  Machine(const Program& program, const Grid& grid, Memory& memory, int64_t limit)
      : program_(program), grid_(grid), memory_(memory), limit_(limit) {
    for (int64_t first = 0; first < grid.threads(); first += warp_size) {
      Warp& warp = warps_.emplace_back(memory, counts_, first, std::vector<Lanes>(program.slots));
      for (const auto& [bits, slot] : program.literals) warp[slot].fill(bits);
    }
  }

  const Counts& counts() const { return counts_; }

  void run_block(int64_t block) {
    memory_.begin_block(block);
    std::vector<Progress> progress;
    progress.reserve(warps_.size());
    for (Warp& warp : warps_) progress.emplace_back(prepare(warp, block));
    for (bool is_running = true; is_running;) {
      for (size_t i = 0; i < warps_.size(); ++i) run_to_barrier(warps_[i], progress[i]);
      memory_.barrier();
      is_running = false;
      for (Progress& own : progress) {
        if (own.alive() == 0) continue;
        const size_t place = own.groups().begin()->first;
        own.leave(own.alive(), place);
        own.move(own.alive(), place + 1);
        ++counts_.instructions;
        is_running = true;
      }
    }
  }

 private:
  /// Returns the lanes that have a thread.
  Mask prepare(Warp& warp, int64_t block) const {
    const auto count = std::min<int64_t>(grid_.threads() - warp.first_thread, warp_size);
    for (int64_t lane = 0; lane < count; ++lane) {
      warp.copies[lane].assign(1, {});
      for (const Slot slot : program_.return_places) warp[slot][lane] = 0;
      for (const auto& [slot, special] : program_.specials)
        warp[slot][lane] = special(grid_, block, warp.first_thread + lane);
    }
    return whole_warp >> (warp_size - count);
  }

  /// Ends with all lanes that are alive at one barrier.
  void run_to_barrier(Warp& warp, Progress& progress) {
    const auto takes_step = [&](std::pair<size_t, Mask> group) {
      return step(warp, progress, group.first, group.second);
    };
    while (std::ranges::any_of(progress.groups(), takes_step)) continue;
    if (progress.alive() == 0) return;
    const auto [place, lanes] = *progress.groups().begin();
    if (lanes == progress.alive() && program_.code[place].flow == Flow::Barrier &&
        enabled(warp, program_.code[place], lanes) == lanes)
      return;
    warp.memory_of(std::countr_zero(lanes)).begin_statement(*program_.code[place].statement);
    throw memory_.located(
        {Finding::Kind::Divergence, "there is a wait for lanes of the warp that never come"});
  }

  static Mask enabled(Warp& warp, const Instruction& instruction, Mask lanes) {
    if (!instruction.guard) return lanes;
    Mask result = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      if (instruction.guard->holds(warp, lane)) result |= 1U << lane;
    });
    return result;
  }

  /// Those of `lanes` that need not wait for any other.
  static Mask ready(Warp& warp, const Instruction& instruction, Mask lanes, Mask alive) {
    if (instruction.flow == Flow::Barrier) return 0;
    if (instruction.flow == Flow::Aligned) return lanes == whole_warp ? lanes : 0;
    if (instruction.flow != Flow::Meet) return lanes;
    Mask result = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      const auto members = static_cast<Mask>(warp[instruction.slot][lane]);
      if (has_lane(members, lane) && (members & alive & ~lanes) == 0) result |= 1U << lane;
    });
    return result;
  }

  /// False if all the lanes have to wait.
  bool step(Warp& warp, Progress& progress, size_t place, Mask lanes) {
    const Instruction& instruction = program_.code[place];
    const Mask wanted = enabled(warp, instruction, lanes);
    const Mask active = ready(warp, instruction, wanted, progress.alive());
    const Mask skipping = lanes & ~wanted;
    if ((active | skipping) == 0) return false;
    if (++counts_.instructions > limit_) throw OverLimit{};
    memory_.begin_statement(*instruction.statement);
    try {
      if (active != 0 && instruction.action) instruction.action(warp, active);
    } catch (Fault& fault) {
      throw memory_.located(std::move(fault));
    }
    progress.leave(active | skipping, place);
    progress.move(skipping, place + 1);
    if (instruction.flow == Flow::Exit) {
      progress.end(active);
    } else if (instruction.flow == Flow::Return) {
      for_each_lane(active, [&](unsigned lane) {
        const size_t back = std::exchange(warp[instruction.slot][lane], 0);
        program_.code[back - 1].on_return(warp, 1U << lane);
        progress.move(1U << lane, back);
      });
    } else {
      progress.move(active, instruction.flow == Flow::Branch ? instruction.target : place + 1);
    }
    return true;
  }

  const Program& program_;
  const Grid& grid_;
  Memory& memory_;
  int64_t limit_;
  Counts counts_;
  std::vector<Warp> warps_;
};

}  // namespace

Counts launch(const Program& program, const LaunchShape& shape, std::span<const uint64_t> arguments,
              Memory& memory, const LaunchOptions& options) {
  invariant(arguments.size() == program.parameters, "each parameter of a kernel has an argument");
  Launch whole = {.shared_bytes = shape.dynamic_shared_bytes};
  for (size_t axis = 0; axis < 3; ++axis) {
    whole.grid.axes[axis].extent = shape.blocks[axis];
    whole.grid.axes[axis + 3].extent = shape.threads[axis];
  }
  memory.begin_launch(whole, program.variables, program.granules);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Variable& parameter = program.variables[i];
    if (parameter.bytes > 8) throw CannotFollow{"a parameter as large as " + parameter.name};
    for (int64_t thread = 0; thread < whole.grid.threads(); ++thread) {
      memory.enter(thread);
      memory.store(Memory::address_of_variable(i), static_cast<int>(parameter.bytes), arguments[i]);
    }
  }
  Machine machine(program, whole.grid, memory, options.limit);
  for (const int64_t block : options.blocks) machine.run_block(block);
  for (int64_t block = 0; options.blocks.empty() && block < whole.grid.blocks(); ++block)
    machine.run_block(block);
  memory.end_launch();
  return machine.counts();
}

}  // namespace tilesmith::oracle::ptx
