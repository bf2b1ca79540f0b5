#include "schedule/inlining.h"

#include "ir/syntax.h"
#include "schedule/dataflow.h"

namespace tilesmith {

Expr with_inlined(Expr value, const Stage& producer) {
  return transform(value, [&](Expr e) {
    if (e.op() != Op::Load || e.tensor() != producer.tensor) return e;
    Substitution axes;
    for (size_t i = 0; i < e.operands().size(); ++i)
      axes.emplace(producer.definition.axes[i].var, e[i]);
    return substitute(producer.definition.value, axes);
  });
}

Outcome inline_into_readers(Edit& edit, StageId id) {
  const Stage& stage = edit.stage(id);
  if (edit.program.buffer(stage.tensor).role == Role::Output &&
      edit.enforces(checks::inlines_output)) {
    return refuse(checks::inlines_output,
                  fmt::format("{} is an output, so it has to be stored", stage.tensor.str()));
  }
  if (stage.definition.reducer) {
    return refuse(checks::inlines_reduction,
                  fmt::format("{} is a reduction, which is no expression", stage.tensor.str()),
                  "compute_at computes it where it is needed");
  }
  if (const auto sole = check_sole_writer(edit, id); !sole) return std::unexpected(sole.error());

  const Stage producer = edit.remove(id);
  edit.remove_buffer(producer.tensor);
  uint32_t depth = 0;
  for_each_stage(edit.program.body, [&](Stage& reader) {
    reader.definition.value = with_inlined(reader.definition.value, producer);
    depth = std::max(depth, reader.definition.value.depth());
  });
  if (depth > max_expression_depth) {
    return refuse(
        checks::too_large,
        fmt::format("an expression would be more than {} operations deep", max_expression_depth));
  }
  return checked(edit);
}

}  // namespace tilesmith
