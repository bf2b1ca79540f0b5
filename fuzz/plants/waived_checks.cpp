// Each legality check that guards values is a fault to plant, as soon as it exists.
#include <algorithm>
#include <map>

#include "fuzz/plants/catalog.h"
#include "lower/lower.h"
#include "schedule/schema.h"

namespace tilesmith::fuzz {
namespace {

using Area = PlantedFault::Area;
using enum PlantedFault::Fires;

/// A check that is not here fires broadly, and has no case that it alone refuses.
std::vector<PlantedFault> described_checks() {
  constexpr WaivedCheck waived;
  return {
      {"bind.overlap", WhereStepsMeet, waived},

      {"compute_inline.output", Broadly, waived, {"schedule/inline-an-output.tile"}},
      {"dataflow.race", WhereStepsMeet, waived},
      {"dataflow.repeat", WhereStepsMeet, waived},
      {"dataflow.scan", Broadly, waived, {"scans/steps-in-parallel.tile"}},
      {"launch.foreign_block", WhereStepsMeet, waived},
      {"launch.foreign_local",
       WhereStepsMeet,
       waived,
       {"gpu/local-tensor-read-by-another-thread.tile"}},
      {"launch.nested_axis", WhereStepsMeet, waived},
      {"launch.scope", Broadly, waived, {"field/softmax-shared-across-kernels.tile"}},
      {"launch.shared_overlap", WhereStepsMeet, waived},
      {"limit.threads", AtBoundary, waived, {"gpu/too-many-threads.tile"}},
      {"parallel.overlap", WhereStepsMeet, waived},
      {"parallel.reduction", Broadly, waived, {"schedule/parallel-reduction.tile"}},
      {"transform_layout.collision", Broadly, waived, {"schedule/layout-that-collides.tile"}},
      {"vectorize.overlap", WhereStepsMeet, waived},
      {"vectorize.reduction", Broadly, waived, {"schedule/vectorized-reduction.tile"}},

  };
}

}  // namespace

std::vector<PlantedFault> waived_checks() {
  std::map<std::string_view, Area> areas;
  const auto add = [&](std::span<const Check> checks, Area area) {
    for (const Check& check : checks) {
      if (check.guards_values) areas.emplace(check.name, area);
    }
  };
  add(common_checks(), Area::Primitives);
  for (const Schema* schema : schemas())
    add(schema->checks, schema->suits(Target()) ? Area::Primitives : Area::Gpu);
  add(lowering_checks(), Area::Gpu);

  const std::vector<PlantedFault> described = described_checks();
  std::vector<PlantedFault> faults;
  for (const auto& [name, area] : areas) {
    const auto found = std::ranges::find(described, name, &PlantedFault::name);
    faults.push_back(found == described.end() ? PlantedFault{name, Broadly, WaivedCheck()}
                                              : *found);
    faults.back().area = area;
  }
  return faults;
}

}  // namespace tilesmith::fuzz
