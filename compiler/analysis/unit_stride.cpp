#include "analysis/unit_stride.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {

std::optional<size_t> dimension_walked_by(Expr load, Expr var) {
  const auto indices = load.operands();
  const auto moves = [&](Expr index) { return contains(index, var); };
  if (std::ranges::count_if(indices, moves) != 1) return std::nullopt;
  const auto index = std::ranges::find_if(indices, moves);
  if (index->reads_memory() || contains(Analyzer().simplify(*index - var), var))
    return std::nullopt;
  return index - indices.begin();
}

}  // namespace tilesmith
