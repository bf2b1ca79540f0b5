#include "oracle/lanes/machine.h"

#include <fmt/core.h>

#include <ranges>

#include "oracle/lanes/warp.h"
#include "support/rounding.h"

namespace tilesmith::oracle {
namespace {

/// A warp, and where in the program it is.
struct Cursor {
  Cursor(LaneWorld& world, std::optional<int64_t> first_thread, LaneMask lanes)
      : warp(world, first_thread), all(lanes) {}

  Warp warp;
  LaneMask all;
  LaneMask active = all;
  uint32_t next = 0;
  /// For each branch that it is in: the lanes that came to it, and those that take its other side.
  std::vector<std::pair<LaneMask, LaneMask>> branches;
  std::vector<int64_t> ends;  ///< Of the loops that it is in.
};

class LaneMachine {
 public:
  LaneMachine(const LaneProgram& program, const Algebra& algebra, std::span<const Array> parameters,
              const LaneRun& run)
      : steps_(program.steps),
        run_(run),
        world_{.program = program,
               .algebra = algebra,
               .budget = run.most_steps,
               .finds_races = run.finds_races} {
    world_.memories.resize(program.regions.size());
    for (size_t place = 0; const LaneProgram::Region& region : program.regions) {
      std::optional<LaneMemory>& memory = world_.memories[place];
      if (region.owner != Owner::Lane)
        memory.emplace(region, place < parameters.size() ? &parameters[place] : nullptr);
      if (region.owner == Owner::Iteration) of_a_member_.push_back(&*memory);
      ++place;
    }
  }

  void run() {
    Cursor host(world_, std::nullopt, ~LaneMask{0});
    while (host.next < steps_.size()) advance(host);
  }

 private:
  using Kind = LaneProgram::Step::Kind;
  using Owner = LaneProgram::Region::Owner;

  void begin_member(bool is_first) {
    TeamTime& time = world_.time;
    time.member = time.now += one_tick;
    if (is_first) time.start = time.now;
    for (LaneMemory* memory : of_a_member_) memory->forget();
  }

  /// Runs up to the next barrier or end, and returns that.
  Kind advance(Cursor& at) {
    Warp& warp = at.warp;
    for (;;) {
      const LaneProgram::Step& step = steps_[at.next++];
      switch (step.kind) {
        case Kind::Store: warp.store(step, at.active); break;
        case Kind::Allocate: warp.allocate(step.access.storage); break;
        case Kind::Loop: {
          const int64_t extent = *warp.index(step.value);
          if (is_one_store(at, step) && extent > 0 &&
              warp.sum_products(steps_[at.next], step.variable, extent)) {
            at.next = step.jump + 1;
            break;
          }
          const int64_t first = step.is_parallel ? extent * run_.part / run_.parts : 0;
          at.ends.push_back(step.is_parallel ? extent * (run_.part + 1) / run_.parts : extent);
          iterate(at, step, first, at.next, step.jump + 1, /*is_first=*/true);
          break;
        }
        case Kind::Repeat:
          iterate(at, step, *warp.index(step.variable) + 1, step.jump + 1, at.next,
                  /*is_first=*/false);
          break;
        case Kind::If: {
          const LaneMask holds = warp.lanes_where(step.value);
          at.branches.emplace_back(at.active, at.active & ~holds);
          enter(at, step, at.active & holds);
          break;
        }
        case Kind::Else: enter(at, step, at.branches.back().second); break;
        case Kind::EndIf:
          at.active = at.branches.back().first;
          at.branches.pop_back();
          break;
        case Kind::Launch:
          launch(step, at.next);
          at.next = step.jump + 1;
          break;
        case Kind::Barrier:
        case Kind::End: return step.kind;
      }
    }
  }

  /// And a serial loop, with all its lanes active.
  bool is_one_store(const Cursor& at, const LaneProgram::Step& loop) const {
    const LaneProgram::Step& first = steps_[at.next];
    return loop.jump == at.next + 1 && !loop.is_parallel && first.kind == Kind::Store &&
           (~at.active & first_lanes(first.access.lanes)) == 0;
  }

  static void enter(Cursor& at, const LaneProgram::Step& side, LaneMask lanes) {
    at.active = lanes;
    if ((lanes & first_lanes(side.lanes)) == 0) at.next = side.jump;
  }

  void iterate(Cursor& at, const LaneProgram::Step& loop, int64_t iteration, uint32_t body,
               uint32_t after, bool is_first) {
    at.next = iteration < at.ends.back() ? body : after;
    if (iteration >= at.ends.back()) return at.ends.pop_back();
    world_.spend();
    at.warp.set(loop.variable, iteration);
    if (loop.is_parallel) begin_member(is_first);
  }

  void launch(const LaneProgram::Step& step, uint32_t body) {
    const int64_t threads = step.grid.threads();
    for (int64_t first = 0; first < threads; first += max_lanes) {
      if (first / max_lanes == std::ssize(warps_)) warps_.emplace_back(world_, first, 0);
      warps_[first / max_lanes].all = warps_[first / max_lanes].active =
          first_lanes(threads - first);
    }
    const auto warps = warps_ | std::views::take(ceil_div(threads, max_lanes));
    for (int64_t block = 0; block < step.grid.blocks(); ++block) {
      begin_member(block == 0);
      for (Cursor& each : warps) {
        each.warp.set(step.variable, block);
        each.next = body;
      }
      for (Kind reached = Kind::Barrier; reached == Kind::Barrier; world_.time.now += one_tick) {
        for (Cursor& each : warps) {
          reached = advance(each);
          if (each.active != each.all || each.next != warps.front().next)
            throw Fault{Finding::Kind::Divergence,
                        fmt::format("only some threads of block {} reach a barrier", block)};
        }
      }
    }
  }

  const std::vector<LaneProgram::Step>& steps_;
  LaneRun run_;
  LaneWorld world_;
  std::vector<LaneMemory*> of_a_member_;
  std::deque<Cursor> warps_;
};

}  // namespace

void run_lanes(const LaneProgram& program, const Algebra& algebra,
               std::span<const Array> parameters, const LaneRun& run) {
  LaneMachine(program, algebra, parameters, run).run();
}

Execution execute(const LaneProgram& program, const Algebra& algebra, const Arrays& inputs,
                  int64_t most_steps) try {
  std::vector<Array> parameters;
  Execution execution;
  for (const auto& [buffer, region, offset] : program.storages) {
    if (program.regions[region].owner != LaneProgram::Region::Owner::Caller) break;
    const int64_t size = element_count(buffer.shape);
    const Array& words = parameters.emplace_back(
        buffer.role < Role::Let ? inputs.at(buffer.name.str()) : new_words(size));
    invariant(words.size() == size, "a parameter has changed its size");
    if (buffer.role >= Role::Let) std::ranges::fill(words_in(words), unwritten_word);
    if (buffer.role == Role::Output) execution.outputs.emplace(buffer.name.str(), words);
  }
  run_lanes(program, algebra, parameters, {.most_steps = most_steps});
  return execution;
} catch (Fault& fault) {
  return {.fault = std::move(fault)};
}

}  // namespace tilesmith::oracle
