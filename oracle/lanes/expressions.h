// Fills a lane program's tables of expressions.
#pragma once

#include <functional>
#include <map>

#include "oracle/lanes/idioms.h"
#include "oracle/lanes/program.h"

namespace tilesmith::oracle {

class LaneExpressions {
 public:
  using Slot = LaneProgram::Slot;
  /// The access to the first element of a tensor that is in scope.
  using Locate = std::function<LaneProgram::Access(TensorName)>;

  LaneExpressions(LaneProgram& program, Locate locate)
      : program_(program), locate_(std::move(locate)) {}

  /// Of the statements from here on.
  int lanes = 1;

  /// A variable that a step sets, inside `depth` others.
  Slot new_variable(uint32_t depth);
  Slot lane_number();
  void bind(Expr variable, Slot slot);

  /// Throws CannotFollow if `e` depends on data.
  Slot index(Expr e);
  LaneProgram::Access access(TensorName tensor, std::span<const Expr> indices);
  /// `is_total` tells the loads of the tensor that the value is stored to. Only a reduction has
  /// such, so the operations on the way down to one take in its terms.
  Slot stored(Expr value, const std::function<bool(Expr)>& is_total, int alignment);

 private:
  struct Linear {
    std::map<Slot, int64_t> terms;
    int64_t constant = 0;
  };

  Slot add(LaneProgram::Index index);
  Slot add(LaneProgram::Node node);
  Slot add(const Linear& sum);
  const Linear& linear(Expr e);
  Expr offset_of(Arena& arena, const LaneProgram::Access& access,
                 std::span<const Expr> indices) const;
  /// Adds the terms to `access`, but returns those that a gather's variables are in.
  Linear address(const Linear& sum, LaneProgram::Access& access);

  Slot operation(LaneOperation::Kind kind, Op op, Type type, Type operand_type,
                 std::vector<Slot> operands);
  Slot node(Expr e);
  Slot new_node(Expr e);
  Slot wrapped_node(Expr e);
  Slot side_of(Expr select, bool holds);
  void assume(Expr condition, bool holds, std::unordered_map<Expr, Slot>& known);
  Slot load(Expr e);
  bool leads_to_total(Expr e);
  bool follows_gather_alone(Slot slot) const;

  LaneProgram& program_;
  Locate locate_;
  Knowledge knowledge_;
  std::map<LaneProgram::Index, Slot> indices_;
  std::map<LaneProgram::Node, Slot> nodes_;
  std::unordered_map<Expr, Slot> variables_;
  std::unordered_map<Expr, Linear> sums_;  ///< Under the present variables.
  // Of the present statement.
  std::unordered_map<Expr, Slot> done_;
  std::unordered_map<Expr, bool> leads_to_total_;
  std::function<bool(Expr)> is_total_;
  int alignment_ = 1;
  int assumptions_ = 0;
};

}  // namespace tilesmith::oracle
