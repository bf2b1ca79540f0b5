// Caches: outputs that are an input with more steps appended, as a language model's keys are.
//
//   output Present[h<3, t<past + n]: f32 = select(t < past, Past[h, t], New[h, t - past])
//
// The pass `cache-layout` stores such a tensor step by step, so that its past is a prefix of it:
//
//   let Steps[t<past + n, h<3]: f32 = select(t < past, Past[h, t], New[h, t - past])
//   output Present[h<3, t<past + n]: f32 = Steps[t, h]
//
// The model's other tensors read `Steps`. A runner that still holds the past then has only the new
// steps written after it, by the same kernel with `past` at 0. See runtime/kept_cache.h.
#pragma once

#include <span>
#include <vector>

#include "graph/model.h"
#include "graph/partition.h"
#include "runtime/plan.h"

namespace tilesmith {

Workload store_caches_by_step(Workload model);

struct FoundCache {
  TensorName steps;
  Plan::Cache cache;  ///< Without its block.
};

/// Those that can grow in place.
std::vector<FoundCache> find_caches(const Model& model, std::span<const TaskCall> calls);

}  // namespace tilesmith
