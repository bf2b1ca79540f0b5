#include "oracle/interpret/interpreter.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "oracle/interpret/kernel_walk.h"
#include "support/choices.h"
#include "support/overloaded.h"
#include "support/rounding.h"

namespace tilesmith::oracle {
namespace {

using Threads = std::vector<int64_t>;

/// A record of memory costs about as much as this many steps.
constexpr int64_t steps_a_record = 16;

bool has_launch(const Block& block) {
  return std::ranges::any_of(block, [](const Statement& statement) {
    const auto* allocate = std::get_if<Allocate>(&statement);
    return allocate != nullptr ? has_launch(allocate->body)
                               : std::holds_alternative<Launch>(statement);
  });
}

/// Adds launches to the walk. The threads of a block go through a collective statement together,
/// each of its parts in turn. Any other statement concerns no other thread, so each runs all of it
/// alone.
class Simulator final : public KernelWalk {
 public:
  Simulator(const Kernel& kernel, int64_t limit, uint64_t order)
      : KernelWalk(
            kernel, limit,
            has_launch(kernel.setup) || has_launch(kernel.body) ? limit / steps_a_record : limit),
        target_(kernel.target),
        limit_(limit),
        choices_(order) {}

 private:
  /// A variable that is bound around the present collective statement.
  struct Binding {
    Slot variable;
    std::vector<int64_t> values;  ///< One for each thread, or one for all.
  };

  Threads in_some_order(int64_t count) {
    if (count > limit_ / steps_a_record) throw OverLimit{};
    Threads order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = count; i > 1; --i) std::swap(order[i - 1], order[choices_.below(i)]);
    return order;
  }

  void run_launch(const Launch& launch, const Action& action) override {
    invariant(memory.launch() == nullptr, "a launch is inside another");
    const Grid& grid = launch.grid;
    require_launchable(launch, target_);
    axes_ = action.indices;
    positions_.resize(grid.threads());
    for (int64_t thread = 0; thread < grid.threads(); ++thread)
      positions_[thread] = coordinates(thread, grid.thread_axes());

    memory.begin_launch(launch);
    for (const int64_t block : in_some_order(grid.blocks())) {
      memory.begin_block(block);
      const auto position = coordinates(block, grid.block_axes());
      for (size_t i = 0; i < position.size(); ++i) set(axes_[i], position[i]);
      together(action.body, in_some_order(grid.threads()));
    }
    memory.end_launch();
  }

  void enter(int64_t thread) {
    step();
    memory.enter(thread);
    for (size_t i = 0; i < 3; ++i) set(axes_[3 + i], positions_[thread][i]);
    for (const auto& [variable, held] : bindings_)
      set(variable, held[held.size() > 1 ? thread : 0]);
  }

  /// Indexed by thread.
  std::vector<int64_t> value_in_each(const Threads& threads, Slot slot) {
    std::vector<int64_t> each(positions_.size());
    for (const int64_t thread : threads) {
      enter(thread);
      each[thread] = value(slot);
    }
    return each;
  }

  void together(const std::vector<Action>& actions, const Threads& threads) {
    if (threads.empty()) return;
    const size_t outer_bindings = bindings_.size();
    for (const Action& action : actions) {
      if (std::holds_alternative<Assign>(*action.statement)) {
        action.runs += std::ssize(threads);
        bindings_.push_back({action.variable, value_in_each(threads, action.value)});
      } else if (action.is_collective) {
        together(action, threads);
      } else {
        for (const int64_t thread : threads) {
          enter(thread);
          perform(action);
        }
        end_step();
      }
    }
    bindings_.resize(outer_bindings);
  }

  void end_step() {
    if (!memory.launch()->has_barriers) memory.barrier();
  }

  void together(const Action& action, const Threads& threads) {
    if (const auto* store = std::get_if<Store>(action.statement);
        store == nullptr || store->shuffle != 0)
      action.runs += std::ssize(threads);
    match(
        *action.statement,
        [&](const For& loop) {
          running_loops.push_back(action.variable);
          bindings_.push_back({action.variable, {0}});
          for (int64_t iteration = 0; iteration < loop.extent.int_value(); ++iteration) {
            bindings_.back().values[0] = iteration;
            together(action.body, threads);
          }
          bindings_.pop_back();
          running_loops.pop_back();
        },
        [&](const If&) {
          const std::vector<int64_t> holds = value_in_each(threads, action.value);
          std::array<Threads, 2> sides;
          for (const int64_t thread : threads) sides[holds[thread] != 0 ? 0 : 1].push_back(thread);
          together(action.body, sides[0]);
          together(action.otherwise, sides[1]);
        },
        [&](const Allocate& allocate) {
          memory.allocate(action.buffer,
                          allocate.buffer.scope == Scope::Local ? std::ssize(positions_) : 1);
          together(action.body, threads);
          memory.release(action.buffer);
        },
        [&](const Store& statement) {
          if (statement.shuffle != 0) return shuffle(action, statement.shuffle, threads);
          for (const int64_t thread : threads) {
            enter(thread);
            perform(action);
          }
          end_step();
        },
        [&](const Barrier&) {
          require_all(threads, std::ssize(positions_), "a barrier");
          memory.barrier();
        },
        [](const auto&) { internal_error("a launch is inside another"); });
  }

  /// Faults unless each group of `size` threads is here whole, or not at all.
  void require_all(const Threads& threads, int64_t size, std::string_view what) {
    std::vector<bool> here(round_up(positions_.size(), size));
    for (const int64_t thread : threads) here[thread] = true;
    for (const int64_t thread : threads) {
      const int64_t next = (thread / size * size) + ((thread + 1) % size);
      if (here[next]) continue;
      enter(thread);
      throw Fault{
          Finding::Kind::Divergence,
          fmt::format("{} is passed over by thread ({}), but reached", what,
                      fmt::join(coordinates(next, memory.launch()->grid.thread_axes()), ", "))};
    }
  }

  void shuffle(const Action& action, int32_t bits, const Threads& threads) {
    invariant(target_.kind == Target::Kind::Cuda && bits > 0 && bits < warp_size,
              "a shuffle reaches beyond its warp");
    require_all(threads, warp_size, "a shuffle");
    const std::vector<int64_t> offered = value_in_each(threads, action.value);
    for (const int64_t thread : threads) {
      enter(thread);
      memory.write(action.buffer, values(action.indices), offered[thread ^ bits]);
    }
  }

  const Target& target_;
  int64_t limit_;
  Choices choices_;
  std::vector<Slot> axes_;
  std::vector<std::array<int64_t, 3>> positions_;  ///< Of each thread in its block.
  std::vector<Binding> bindings_;
};

}  // namespace

Effort effort_of(const Kernel& kernel, const Arrays& inputs) {
  Simulator simulator(kernel, INT64_MAX, 0);
  simulator.counts_effort = true;
  const Execution execution = simulator.run(inputs);
  if (execution.fault) internal_error(execution.fault->message);
  return execution.effort;
}

std::optional<Execution> interpret(const Kernel& kernel, const Arrays& inputs, int64_t limit,
                                   uint64_t order) try {
  return Simulator(kernel, limit, order).run(inputs);
} catch (const OverLimit&) {
  return std::nullopt;
} catch (const InternalError& malformed) {
  return Execution{.fault = Fault{Finding::Kind::InternalError, malformed.what()}};
}

}  // namespace tilesmith::oracle
