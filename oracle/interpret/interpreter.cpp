#include "oracle/interpret/interpreter.h"

#include <algorithm>

#include "oracle/interpret/shadow_memory.h"
#include "oracle/interpret/simulator.h"
#include "support/overloaded.h"

namespace tilesmith::oracle {
namespace {

class Interpreter final : public KernelWalk {
 public:
  Interpreter(const Kernel& kernel, int64_t limit)
      : KernelWalk(kernel, limit), memory_(kernel.workspace) {}

 private:
  void declare(const Buffer& buffer, std::optional<int64_t> /*offset*/) override {
    memory_.declare(buffer);
  }
  void provide(Handle handle, const Array* values) override {
    values != nullptr ? memory_.provide(handle, *values) : memory_.allocate(handle);
  }
  void freeze(Handle handle) override { memory_.freeze(handle); }
  int64_t read(Handle handle, std::span<const int64_t> indices) override {
    return memory_.read(handle, indices);
  }
  std::optional<int64_t> result(Handle handle, int64_t offset) const override {
    return memory_.peek(handle, offset);
  }
  Usage usage(Handle handle) const override { return memory_.usage(handle); }

  void run_loop(const For& loop, const Action& action) {
    const int64_t extent = value(action.value);
    const bool independent = is_concurrent(loop.kind);
    if (independent) memory_.begin_loop(loop);
    running_loops.push_back(action.variable);
    for (int64_t iteration = 0; iteration < extent; ++iteration) {
      step();
      if (independent) memory_.begin_iteration();
      set(action.variable, iteration);
      perform(action.body);
    }
    running_loops.pop_back();
    if (independent) memory_.end_loop();
  }

  void perform(const std::vector<Action>& actions) override {
    for (const Action& action : actions) {
      step();
      match(
          *action.statement, [&](const For& loop) { run_loop(loop, action); },
          [&](const If&) { perform(value(action.value) != 0 ? action.body : action.otherwise); },
          [&](const Allocate& allocate) {
            memory_.allocate(action.buffer, allocate.offset);
            perform(action.body);
            memory_.release(action.buffer);
          },
          [&](const Assign&) { set(action.variable, value(action.value)); },
          [&](const Store&) {
            const int64_t stored = value(action.value);
            memory_.write(action.buffer, values(action.indices), stored);
          },
          [](const auto&) { internal_error("a GPU's statement is among loops"); });
    }
  }

  Memory memory_;
};

bool has_launch(const Block& block) {
  return std::ranges::any_of(block, [](const Statement& statement) {
    const auto* allocate = std::get_if<Allocate>(&statement);
    return allocate != nullptr ? has_launch(allocate->body)
                               : std::holds_alternative<Launch>(statement);
  });
}

}  // namespace

std::optional<Execution> interpret(const Kernel& kernel, const Arrays& inputs, int64_t limit,
                                   uint64_t order) {
  try {
    if (has_launch(kernel.setup) || has_launch(kernel.body))
      return simulate(kernel, inputs, limit, order);
    return Interpreter(kernel, limit).run(inputs);
  } catch (const OverLimit&) {
    return std::nullopt;
  } catch (const InternalError& malformed) {
    return Execution{.fault = Fault{Finding::Kind::InternalError, malformed.what()}};
  }
}

}  // namespace tilesmith::oracle
