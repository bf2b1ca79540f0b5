// What the loop interpreter and the GPU simulator share: a kernel's statements with their
// expressions and buffers looked up, and the values of those expressions.
#pragma once

#include <vector>

#include "ir/kernel.h"
#include "oracle/interpret/execution.h"
#include "oracle/semantics/expr_graph.h"

namespace tilesmith::oracle {

/// Thrown when a kernel is too long or too large to follow.
struct OverLimit {};

/// Values are 64 bits: an integer as it is carried, or a double. A wrong access throws a Fault.
class KernelWalk {
 public:
  using Handle = uint32_t;

  KernelWalk(const KernelWalk&) = delete;
  KernelWalk& operator=(const KernelWalk&) = delete;
  virtual ~KernelWalk() = default;

  Execution run(const Arrays& inputs);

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
  };

  KernelWalk(const Kernel& kernel, int64_t limit);

  /// Each buffer is declared once, and may then be allocated many times. Handles count from 0.
  virtual void declare(const Buffer& buffer, std::optional<int64_t> offset) = 0;
  /// For a parameter: contents that may be read only, or else fresh memory.
  virtual void provide(Handle handle, const Array* values) = 0;
  virtual void freeze(Handle handle) = 0;
  virtual void perform(const std::vector<Action>& actions) = 0;
  virtual int64_t read(Handle handle, std::span<const int64_t> indices) = 0;
  /// Nothing if the element of this output was never written.
  virtual std::optional<int64_t> result(Handle handle, int64_t offset) const = 0;
  virtual Usage usage(Handle handle) const = 0;
  /// Where the machine stands, as the end of a fault's message.
  virtual std::string whereabouts() const;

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
  const ExprGraph& graph() const { return graph_; }

  std::vector<Slot> running_loops;

 private:
  Handle add(const Buffer& buffer, std::optional<int64_t> offset);
  Handle find(TensorName name, size_t rank) const;
  std::vector<Action> prepare(const Block& block);
  Action prepare(const Statement& statement);
  int64_t compute(const ExprGraph::Node& node);
  void run_phases(const Arrays& inputs);
  Array contents(Handle handle) const;

  const Kernel& kernel_;
  int64_t budget_;
  ExprGraph graph_;
  std::vector<const Buffer*> buffers_;
  std::vector<Handle> visible_;
  std::vector<int64_t> values_;
  std::vector<int64_t> indices_;
};

/// The row-major offset of an element. Throws a Fault if the buffer has none there.
int64_t offset_in(const Buffer& buffer, std::span<const int64_t> indices);
/// An element of an input, as a machine's value.
int64_t value_in(const Array& values, int64_t offset);
[[noreturn]] void fail_at(Finding::Kind kind, const Buffer& buffer, int64_t offset,
                          std::string_view what);

}  // namespace tilesmith::oracle
