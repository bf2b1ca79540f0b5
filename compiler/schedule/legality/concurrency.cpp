#include "schedule/legality/concurrency.h"

#include "schedule/legality/dataflow.h"

namespace tilesmith {

Outcome make_concurrent(Edit& edit, LoopId id, LoopKind kind, const Check& reduction,
                        const Check& overlap) {
  Loop& loop = edit.loop(id);
  loop.kind = kind;
  const std::optional<Site> racing = racing_stage(edit);
  if (!racing) return {};
  const std::string_view name = name_of(loop);
  const std::string element = element_text(*racing->stage);
  if (racing->reduces_over(loop)) {
    if (!edit.enforces(reduction)) return {};
    return refuse(reduction, fmt::format("iterations of {} all update {}", name, element),
                  fmt::format("rfactor({}, 0) gives each iteration its own partial result", name));
  }
  if (!edit.enforces(overlap)) return {};
  return refuse(overlap,
                fmt::format("iterations of {} may write the same {}, which lives outside the loop",
                            name, element));
}

}  // namespace tilesmith
