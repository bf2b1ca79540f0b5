// Results that the language permits, and that are of no use.

#include "autoschedule/long_sums.h"
#include "fuzz/plants/catalog.h"

namespace tilesmith::fuzz {
namespace {

void never_stop(Tensor& flag) {
  flag.definition = {.value = flag.definition->value.arena().boolean(false)};
}

}  // namespace

std::vector<PlantedFault> accuracy_faults() {
  using enum PlantedFault::Fires;
  using Area = PlantedFault::Area;
  return {
      {checks::sum_depth.name,
       AtBoundary,
       WaivedCheck(),
       {"values/long-sums.tile"},
       Area::LongSums},
      {"unguarded-winograd", AtBoundary, GuardCorruption{never_stop}, {}, Area::Forms},
  };
}

}  // namespace tilesmith::fuzz
