// Runs a kernel's statements one after another, with their expressions and buffers looked up
// beforehand. That is all of the loop interpreter, and what one thread does in the GPU simulator.
#pragma once

#include <deque>
#include <vector>

#include "ir/kernel.h"
#include "oracle/interpret/shadow_memory.h"
#include "oracle/semantics/expr_graph.h"

namespace tilesmith::oracle {

class KernelWalk {
 public:
  using Handle = ShadowMemory::Handle;

  KernelWalk(const KernelWalk&) = delete;
  KernelWalk& operator=(const KernelWalk&) = delete;
  virtual ~KernelWalk() = default;

  Execution run(const Arrays& inputs);

  bool counts_effort = false;

 protected:
  using Slot = ExprGraph::Slot;

  struct Action {
    const Statement* statement;
    Slot variable = 0;
    Slot value = 0;  ///< An extent, a condition, or what is assigned or stored.
    Handle buffer = 0;
    std::vector<Slot> indices;  ///< Of a store, or the variables of a launch.
    std::vector<Action> body;
    std::vector<Action> otherwise;
    /// Whether it holds a barrier, a shuffle, or a change to memory that is not `local`.
    bool is_collective = false;
    mutable int64_t runs = 0;  ///< Once for each thread.
  };

  /// It takes at most `limit` steps, and `records` for any one buffer.
  KernelWalk(const Kernel& kernel, int64_t limit, int64_t records);

  virtual void run_launch(const Launch& launch, const Action& action) = 0;

  void perform(const std::vector<Action>& actions) {
    for (const Action& action : actions) perform(action);
  }
  void perform(const Action& action);

  int64_t value(Slot slot) {
    if (graph_.claim(slot)) values_[slot] = compute(graph_[slot]);
    return values_[slot];
  }
  /// Valid until the next call.
  std::span<const int64_t> values(std::span<const Slot> slots);
  void set(Slot variable, int64_t value) {
    values_[variable] = value;
    graph_.changed(variable);
  }
  /// To be called before each statement, since the last may have changed memory.
  void step() {
    if (--budget_ < 0) throw OverLimit{};
    graph_.forget_loads();
  }

  ShadowMemory memory;
  std::vector<Slot> running_loops;

 private:
  Handle add(const Buffer& buffer, std::optional<int64_t> offset);
  Handle find(TensorName name, size_t rank) const;
  std::vector<Action> prepare(const Block& block);
  Action prepare(const Statement& statement);
  int64_t compute(const ExprGraph::Node& node);
  void add_effort(const std::vector<Action>& actions, int64_t lanes, bool is_serial);
  void run_phases(const Arrays& inputs);
  void run_loop(const For& loop, const Action& action);
  void store(const Store& statement, const Action& action);
  /// As the end of a fault's message.
  std::string whereabouts() const;

  const Kernel& kernel_;
  int64_t budget_;
  Effort effort_;
  ExprGraph graph_;
  std::deque<Statement> nests_;  ///< What the instructions stand for.
  std::vector<Handle> visible_;
  std::vector<int64_t> values_;
  std::vector<int64_t> indices_;
};

}  // namespace tilesmith::oracle
