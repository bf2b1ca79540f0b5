// What lowering spells out in several operations, read back as one. Each match is exact, so a fault
// in the spelling leaves an expression that is simply evaluated as it stands.
#pragma once

#include <map>
#include <optional>

#include "ir/kernel.h"

namespace tilesmith::oracle {

/// `x // y` for `truncdiv(x, y)` less its correction, and likewise for `%` and the Euclidean two.
/// Otherwise `e` itself.
Expr without_correction(Expr e);

/// The term that changes no result of `Add`, `Mul`, `Min` or `Max`.
Expr neutral_term(Arena& arena, Op op, Type type);

/// One step of an `argmax`, where `op` is `Max`, or of an `argmin`.
struct SearchStep {
  Op op;
  Expr best_index;
  Expr best;
  Expr index;
  Expr term;

  /// Of the better of the two.
  Expr new_index() const;
};

/// The step of which `value` is the new index.
std::optional<SearchStep> search_step_in(Expr value);

/// For the registers through which a GPU's vector loads and stores go, the tensor in memory.
std::map<TensorName, TensorName> staged_tensors(const Kernel& kernel);

/// The parts of an index through which data enters it, such as the clamp in
/// `T[min(max(index(Ids[i]), 0), 99) * 8 + j]`. All that is around them is plain arithmetic.
std::vector<Expr> choosers_in(Expr index);

/// Whether an expression is made of integer constants and variables alone.
class Knowledge {
 public:
  bool is_known(Expr e);

 private:
  std::unordered_map<Expr, bool> known_;
};

}  // namespace tilesmith::oracle
