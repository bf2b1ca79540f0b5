#include "oracle/semantics/expr_graph.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace tilesmith::oracle {

ExprGraph::ExprGraph(Resolve resolve, bool memory_changes)
    : resolve_(std::move(resolve)), memory_changes_(memory_changes) {}

ExprGraph::Slot ExprGraph::append(const Node& node) {
  nodes_.push_back(node);
  return static_cast<Slot>(nodes_.size() - 1);
}

ExprGraph::Slot ExprGraph::bind(Expr variable) {
  added_.clear();
  const auto clock = static_cast<uint32_t>(clocks_.size());
  clocks_.push_back(1);
  return scope_.emplace_back(append({.op = Op::Var,
                                     .type = variable.type(),
                                     .operand_type = variable.type(),
                                     .clock = clock,
                                     .source = variable}));
}

void ExprGraph::leave_scope(size_t depth) {
  if (depth < scope_.size()) added_.clear();
  scope_.resize(depth);
}

ExprGraph::Slot ExprGraph::add(Expr e) {
  if (e.op() == Op::Var) {
    const auto bound = std::find_if(scope_.rbegin(), scope_.rend(),
                                    [&](Slot slot) { return nodes_[slot].source == e; });
    if (bound == scope_.rend()) internal_error("the variable " + e.name() + " is not in scope");
    return *bound;
  }
  if (const auto known = added_.find(e); known != added_.end()) return known->second;

  Node node{.op = e.op(), .type = e.type(), .operand_type = e.type(), .source = e};
  std::vector<Slot> operands;
  operands.reserve(e.operands().size());
  for (const Expr operand : e.operands()) {
    operands.push_back(add(operand));
    // Of the variables in scope, an inner one has a later clock.
    node.clock = std::max(node.clock, nodes_[operands.back()].clock);
    node.operand_type = operand.type();
  }
  if (memory_changes_ && e.reads_memory()) node.clock = memory_clock;
  if (e.op() == Op::Load) {
    node.first = resolve_(e);
  } else if (!operands.empty()) {
    node.first = operands[0];
    node.second = operands[operands.size() > 1 ? 1 : 0];
  }
  node.operands = static_cast<uint32_t>(operands_.size());
  node.operand_count = static_cast<uint32_t>(operands.size());
  operands_.insert(operands_.end(), operands.begin(), operands.end());
  return added_[e] = append(node);
}

}  // namespace tilesmith::oracle
