#include "schedule/rewrites/inlining.h"

#include <algorithm>

#include "ir/limits.h"
#include "schedule/legality/dataflow.h"

namespace tilesmith {

static size_t operations_in(Expr value) {
  size_t count = 0;
  for_each_node(value, [&](Expr) { ++count; });
  return count;
}

Refusable<Expr> with_inlined(Expr value, const Stage& producer) {
  const size_t copies = std::ranges::count(loads_in(value), producer.tensor, &Expr::tensor);
  if (copies == 0) return value;
  if (operations_in(value) + (copies * operations_in(producer.definition.value)) >
      max_inlined_operations) {
    return refuse(checks::too_large, fmt::format("an expression would have more than {} operations",
                                                 max_inlined_operations));
  }
  const Expr result = transform(value, [&](Expr e) {
    if (e.op() != Op::Load || e.tensor() != producer.tensor) return e;
    Substitution axes;
    for (size_t i = 0; i < e.operands().size(); ++i)
      axes.emplace(producer.definition.axes[i].var, e[i]);
    return substitute(producer.definition.value, axes);
  });
  if (result.depth() <= max_expression_depth) return result;
  return refuse(
      checks::too_large,
      fmt::format("an expression would be more than {} operations deep", max_expression_depth));
}

Outcome inline_into_readers(Edit& edit, StageId id) {
  const Stage& stage = edit.stage(id);
  if (edit.program.buffer(stage.tensor).role == Role::Output &&
      edit.enforces(checks::inlines_output)) {
    return refuse(checks::inlines_output,
                  fmt::format("{} is an output, so it has to be stored", stage.tensor.str()));
  }
  if (stage.definition.reducer || stage.definition.step) {
    return refuse(checks::inlines_reduction,
                  fmt::format("{} is a {}, which is no expression", stage.tensor.str(),
                              stage.definition.step ? "scan" : "reduction"),
                  "compute_at computes it where it is needed");
  }
  if (const auto sole = check_sole_writer(edit, id); !sole) return std::unexpected(sole.error());

  const Stage producer = edit.remove(id);
  edit.program.buffers.remove(producer.tensor);
  std::optional<Refusal> refusal;
  for_each_stage(edit.program.body, [&](Stage& reader) {
    const Refusable<Expr> value = with_inlined(reader.definition.value, producer);
    if (value) {
      reader.definition.value = *value;
    } else {
      refusal = value.error();
    }
  });
  if (refusal) return std::unexpected(*refusal);
  return checked(edit);
}

}  // namespace tilesmith
