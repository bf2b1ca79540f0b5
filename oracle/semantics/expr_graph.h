// Expressions laid out for an interpreter: one array of nodes, each of which knows whether its last
// value still holds. An interpreter evaluates on demand, so a `select` guards its sides, a shared
// node is computed once, and one that an inner loop does not change is computed outside it.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "ir/expr.h"

namespace tilesmith::oracle {

class ExprGraph {
 public:
  /// A place in the array. Interpreters keep their values in an array alongside.
  using Slot = uint32_t;
  /// The number by which the interpreter knows the tensor of a load.
  using Resolve = std::function<uint32_t(Expr load)>;

  struct Node {
    Op op;
    Type type;
    Type operand_type;  ///< Of the last operand.
    Slot first = 0;     ///< The first operand; for a load, its tensor.
    Slot second = 0;    ///< The second operand, or the first again.
    uint32_t operands = 0;
    uint32_t operand_count = 0;
    uint32_t clock = 0;     ///< That of the innermost variable that it depends on.
    uint64_t valid_at = 0;  ///< What its clock showed when it was last computed.
    Expr source;
  };

  /// If `memory_changes`, a load holds only until `forget_loads`.
  ExprGraph(Resolve resolve, bool memory_changes);

  /// Brings a variable into scope, inside those that already are.
  Slot bind(Expr variable);
  size_t scope_depth() const { return scope_.size(); }
  void leave_scope(size_t depth);
  /// To be called when a tensor's name comes to mean another buffer.
  void forget_tensors() { added_.clear(); }
  Slot add(Expr e);

  size_t size() const { return nodes_.size(); }
  const Node& operator[](Slot slot) const { return nodes_[slot]; }
  std::span<const Slot> operands(const Node& node) const {
    return {operands_.data() + node.operands, node.operand_count};
  }

  /// To be called when a variable gets a value. Those inside it must then get theirs.
  void changed(Slot variable) { nodes_[variable].valid_at = ++clocks_[nodes_[variable].clock]; }
  void forget_loads() { ++clocks_[memory_clock]; }
  /// Whether the node must be computed. It counts as computed from here on.
  bool claim(Slot slot) {
    Node& node = nodes_[slot];
    const uint64_t now = clocks_[node.clock];
    if (node.valid_at == now) return false;
    node.valid_at = now;
    return true;
  }

 private:
  /// Clock 0 never ticks: it is that of constants. Those after this one are the variables'.
  static constexpr uint32_t memory_clock = 1;

  Slot append(const Node& node);

  Resolve resolve_;
  bool memory_changes_;
  std::vector<Node> nodes_;
  std::vector<Slot> operands_;
  std::vector<uint64_t> clocks_ = {1, 1};
  std::vector<Slot> scope_;
  std::unordered_map<Expr, Slot> added_;  ///< Under the present scope.
};

}  // namespace tilesmith::oracle
