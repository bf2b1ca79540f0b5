#include "oracle/interpret/simulator.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "oracle/interpret/gpu_memory.h"
#include "support/choices.h"
#include "support/overloaded.h"
#include "support/rounding.h"

namespace tilesmith::oracle {
namespace {

using Threads = std::vector<int64_t>;

/// A record of memory costs about as much as this many steps.
constexpr int64_t steps_a_record = 16;

/// The threads of a block go through a collective statement together, each of its parts in turn.
/// Any other statement concerns no other thread, so each runs all of it alone.
class Simulator final : public KernelWalk {
 public:
  Simulator(const Kernel& kernel, int64_t limit, uint64_t order)
      : KernelWalk(kernel, limit),
        target_(kernel.target),
        limit_(limit),
        memory_(kernel.workspace.common, limit / steps_a_record),
        choices_(order) {}

 private:
  /// A variable that is bound around the present collective statement.
  struct Binding {
    Slot variable;
    std::vector<int64_t> values;  ///< One for each thread, or one for all.
  };

  void declare(const Buffer& buffer, std::optional<int64_t> offset) override {
    memory_.declare(buffer, offset);
  }
  void provide(Handle handle, const Array* values) override {
    values != nullptr ? memory_.provide(handle, *values) : memory_.allocate(handle);
  }
  void freeze(Handle handle) override { memory_.freeze(handle); }
  int64_t read(Handle handle, std::span<const int64_t> indices) override {
    if (launch_ != nullptr && memory_.buffer(handle).type == Type::F64 && !target_.limits.f64) {
      throw Fault{Finding::Kind::UnwrittenOutput,
                  to_string(target_) + " would not build a kernel that reads f64"};
    }
    return memory_.read(handle, offset_in(memory_.buffer(handle), indices));
  }
  std::optional<int64_t> result(Handle handle, int64_t offset) const override {
    return memory_.peek(handle, offset);
  }
  Usage usage(Handle handle) const override { return memory_.usage(handle); }
  std::string whereabouts() const override {
    const std::string thread = memory_.present_thread();
    return thread.empty() ? "" : " by " + thread + KernelWalk::whereabouts();
  }

  void perform(const std::vector<Action>& actions) override {
    for (const Action& action : actions) {
      if (const auto* launch = std::get_if<Launch>(action.statement)) {
        run_launch(*launch, action);
        continue;
      }
      invariant(std::holds_alternative<Allocate>(*action.statement),
                "a GPU's kernel has work outside its launches");
      memory_.allocate(action.buffer);
      perform(action.body);
    }
  }

  Threads in_some_order(int64_t count) {
    if (count > limit_ / steps_a_record) throw OverLimit{};
    Threads order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = count; i > 1; --i) std::swap(order[i - 1], order[choices_.below(i)]);
    return order;
  }

  void run_launch(const Launch& launch, const Action& action) {
    const Grid& grid = launch.grid;
    const auto fits = [&](const Axis& axis) {
      return axis.extent <= target_.limits.extents[&axis - grid.axes.data()];
    };
    if (grid.threads() > target_.limits.threads || !std::ranges::all_of(grid.axes, fits)) {
      throw Fault{Finding::Kind::UnwrittenOutput,
                  fmt::format("{} would not launch {} blocks of {} threads", to_string(target_),
                              grid.blocks(), grid.threads())};
    }
    if (launch.shared_bytes > target_.limits.shared_bytes) {
      throw Fault{Finding::Kind::UnwrittenOutput,
                  fmt::format("{} would not launch blocks with {} bytes of shared memory",
                              to_string(target_), launch.shared_bytes)};
    }
    launch_ = &launch;
    axes_ = action.indices;
    positions_.resize(grid.threads());
    for (int64_t thread = 0; thread < grid.threads(); ++thread)
      positions_[thread] = coordinates(thread, grid.thread_axes());

    memory_.begin_launch(launch);
    for (const int64_t block : in_some_order(grid.blocks())) {
      memory_.begin_block(block);
      const auto position = coordinates(block, grid.block_axes());
      for (size_t i = 0; i < position.size(); ++i) set(axes_[i], position[i]);
      together(action.body, in_some_order(grid.threads()));
    }
    memory_.end_launch();
  }

  void enter(int64_t thread) {
    step();
    memory_.enter(thread);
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
        bindings_.push_back({action.variable, value_in_each(threads, action.value)});
      } else if (action.is_collective) {
        together(action, threads);
      } else {
        for (const int64_t thread : threads) {
          enter(thread);
          alone(action);
        }
        end_step();
      }
    }
    bindings_.resize(outer_bindings);
  }

  void end_step() {
    if (!launch_->has_barriers) memory_.barrier();
  }

  void together(const Action& action, const Threads& threads) {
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
        [&](const Allocate&) {
          memory_.allocate(action.buffer);
          together(action.body, threads);
          memory_.release(action.buffer);
        },
        [&](const Store& statement) {
          if (statement.shuffle != 0) return shuffle(action, statement.shuffle, threads);
          for (const int64_t thread : threads) {
            enter(thread);
            store(action, statement);
          }
          end_step();
        },
        [&](const Barrier&) {
          require_all(threads, std::ssize(positions_), "a barrier");
          memory_.barrier();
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
      throw Fault{Finding::Kind::Divergence,
                  fmt::format("{} is passed over by thread ({}), but reached", what,
                              fmt::join(coordinates(next, launch_->grid.thread_axes()), ", "))};
    }
  }

  void shuffle(const Action& action, int32_t bits, const Threads& threads) {
    invariant(target_.kind == Target::Kind::Cuda && bits > 0 && bits < warp_size,
              "a shuffle reaches beyond its warp");
    require_all(threads, warp_size, "a shuffle");
    const std::vector<int64_t> offered = value_in_each(threads, action.value);
    for (const int64_t thread : threads) {
      enter(thread);
      memory_.write(action.buffer, offset_in(memory_.buffer(action.buffer), values(action.indices)),
                    offered[thread ^ bits]);
    }
  }

  void store(const Action& action, const Store& statement) {
    const int64_t first = value(action.value);
    const int64_t to = offset_in(memory_.buffer(action.buffer), values(action.indices));
    memory_.write(action.buffer, to, first);
    if (statement.lanes == 1) return;
    const ExprGraph::Node& load = graph()[action.value];
    const int64_t from = value(graph().operands(load)[0]);
    memory_.check_vector(action.buffer, to, statement.lanes);
    memory_.check_vector(load.first, from, statement.lanes);
    for (int lane = 1; lane < statement.lanes; ++lane)
      memory_.write(action.buffer, to + lane, memory_.read(load.first, from + lane));
  }

  void alone(const std::vector<Action>& actions) {
    for (const Action& action : actions) alone(action);
  }

  void alone(const Action& action) {
    step();
    match(
        *action.statement,
        [&](const For& loop) {
          running_loops.push_back(action.variable);
          for (int64_t iteration = 0; iteration < loop.extent.int_value(); ++iteration) {
            step();
            set(action.variable, iteration);
            alone(action.body);
          }
          running_loops.pop_back();
        },
        [&](const If&) { alone(value(action.value) != 0 ? action.body : action.otherwise); },
        [&](const Allocate&) {
          memory_.allocate(action.buffer, /*for_all_threads=*/false);
          alone(action.body);
          memory_.release(action.buffer);
        },
        [&](const Assign&) { set(action.variable, value(action.value)); },
        [&](const Store& statement) { store(action, statement); },
        [](const auto&) { internal_error("a launch is inside another"); });
  }

  const Target& target_;
  int64_t limit_;
  GpuMemory memory_;
  Choices choices_;
  const Launch* launch_ = nullptr;
  std::vector<Slot> axes_;
  std::vector<std::array<int64_t, 3>> positions_;  ///< Of each thread in its block.
  std::vector<Binding> bindings_;
};

}  // namespace

Execution simulate(const Kernel& kernel, const Arrays& inputs, int64_t limit, uint64_t order) {
  return Simulator(kernel, limit, order).run(inputs);
}

}  // namespace tilesmith::oracle
