// Index arithmetic compiled to straight-line code, for trying many points.
#pragma once

#include <functional>
#include <vector>

#include "arith/expr_map.h"
#include "ir/workload.h"

namespace tilesmith::arith {

/// Evaluates every node at once. A node that overflows or divides by zero has no value, and neither
/// has one that needs its value.
class Evaluator {
 public:
  /// `roots` are index arithmetic over `axes`. They are evaluated only where all `guards` hold.
  Evaluator(std::span<const Axis> axes, std::span<const Expr> guards, std::span<const Expr> roots);

  /// Returns whether the guards hold at `point`.
  bool move_to(std::span<const int64_t> point);
  /// Calls `visit` at each point where they do, in row-major order, until it returns false.
  /// Returns whether it never did.
  bool sweep(const std::function<bool()>& visit);

  std::span<const int64_t> point() const { return point_; }
  std::optional<int64_t> value(size_t root) const { return values_[roots_[root]]; }

 private:
  struct Instruction {
    Op op;
    bool is_bool;
    uint32_t result;
    std::array<uint32_t, 3> operands;
  };

  uint32_t compile(Expr e);
  void run(std::span<const Instruction> code);

  std::vector<int64_t> extents_;
  std::vector<int64_t> point_;
  ExprMap<uint32_t> slots_;
  std::vector<std::optional<int64_t>> values_;
  std::vector<Instruction> code_;
  size_t guard_code_size_ = 0;
  std::vector<uint32_t> guards_;
  std::vector<uint32_t> roots_;
};

}  // namespace tilesmith::arith
