// R = reindex(C, A)
//
//   C[i] = sum(k; A[i + k] ...)    =>    A.reindex[i, k] = A[i + k]
//                                        C[i] = sum(k; A.reindex[i, k] ...)
//
// A cache whose indices are plain axes of the stage, as an intrinsic or a layout may want. A stage
// writes by plain axes already, so for its own tensor this is cache_write.

#include "ir/build.h"
#include "schedule/rewrites/caching.h"

namespace tilesmith::primitives {
namespace {

constexpr Check reindex_reads{"reindex.reads"};

Outcome apply_reindex(Edit& edit, const Arguments& arguments) {
  const auto id = arguments.get<StageId>(0);
  const auto tensor = arguments.get<TensorName>(1);
  const Stage& stage = edit.stage(id);
  if (tensor == stage.tensor) return write_through_cache(edit, id, Scope::Global);

  std::vector<GuardedLoad> loads = guarded_loads_in(stage.definition.value);
  std::erase_if(loads, [&](const GuardedLoad& read) { return read.load.tensor() != tensor; });
  if (loads.size() != 1) {
    return refuse(reindex_reads, fmt::format("{} reads {} in {} places, not in one",
                                             stage.tensor.str(), tensor.str(), loads.size()));
  }
  const auto [load, guard] = loads[0];

  // The load keeps its guards, nested as they were.
  Expr value = load;
  const std::vector<Expr> conditions = conjuncts(guard);
  for (size_t i = conditions.size(); i-- > 0;) value = select(conditions[i], value, 0);
  return read_through_cache(edit, id, load, value, tensor.str() + ".reindex");
}

}  // namespace

Primitive reindex() {
  return {{.name = "reindex",
           .parameters = {{"stage", Parameter::Kind::Stage}, {"tensor", Parameter::Kind::Tensor}},
           .checks = {reindex_reads}},
          Primitive::Gives::Stages,
          apply_reindex};
}

}  // namespace tilesmith::primitives
