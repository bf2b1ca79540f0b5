#include "arith/enumerate.h"

#include "arith/bounds/range.h"
#include "arith/evaluate.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {

bool can_enumerate(std::span<const Axis> axes) {
  arith::Wide points = 1;
  for (const Axis& axis : axes) points = std::min<arith::Wide>(points * axis.extent, INT64_MAX);
  return points <= enumeration_limit;
}

bool for_each_point(std::span<const Axis> axes, Expr condition, std::span<const Expr> indices,
                    const std::function<bool(std::span<const int64_t>)>& visit) {
  if (condition.has_sizes() || std::ranges::any_of(indices, &Expr::has_sizes)) return false;
  arith::Evaluator evaluator(axes, {&condition, 1}, indices);
  std::vector<int64_t> values(indices.size());
  return evaluator.sweep([&] {
    for (size_t i = 0; i < values.size(); ++i) {
      const std::optional<int64_t> value = evaluator.value(i);
      invariant(value.has_value(), "an index overflows or divides by zero");
      values[i] = *value;
    }
    return visit(values);
  });
}

bool is_index_arithmetic(Expr e) {
  if (e.reads_memory()) return false;
  bool only_indices = true;
  for_each_node(e, [&](Expr node) {
    only_indices = only_indices && (node.type() == Type::Index || node.type() == Type::Bool);
  });
  return only_indices;
}

}  // namespace tilesmith
