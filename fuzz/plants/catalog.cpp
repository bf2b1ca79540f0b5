#include "fuzz/plants/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "support/error.h"
#include "support/text/spelling.h"

namespace tilesmith::fuzz {
namespace {

using Area = PlantedFault::Area;

/// Null for a waived check, whose blame is the step that it would have refused.
Json blame_for(const PlantedFault& fault) {
  if (const auto* corruption = std::get_if<KernelCorruption>(&fault.door)) return corruption->pass;
  if (const auto* corruption = std::get_if<GraphCorruption>(&fault.door)) return corruption->pass;
  if (std::holds_alternative<Misreading>(fault.door)) return "import";
  if (std::holds_alternative<Misprint>(fault.door)) return "codegen";
  if (fault.area == Area::Forms) return "winograd";
  if (fault.area == Area::LongSums) return "schedule";
  return std::holds_alternative<FalseRule>(fault.door) ? Json(fault.name) : Json();
}

}  // namespace

std::string_view PlantedFault::target() const {
  constexpr std::array targets = {"schedule", "schedule", "schedule", "gpu",    "graph",
                                  "import",   "long-sum", "forms",    "layers", "sizes"};
  return targets[static_cast<size_t>(area)];
}

std::span<const PlantedFault> planted_faults() {
  static const std::vector<PlantedFault> all = [] {
    std::vector<PlantedFault> faults = false_rules();
    std::ranges::move(waived_checks(), std::back_inserter(faults));
    const auto add = [&](Area area, std::vector<PlantedFault> more) {
      for (PlantedFault& fault : more) faults.emplace_back(std::move(fault)).area = area;
    };
    add(Area::Lowering, lowering_faults());
    add(Area::Gpu, gpu_faults());
    add(Area::Graph, graph_faults());
    add(Area::Import, import_faults());
    std::ranges::move(accuracy_faults(), std::back_inserter(faults));
    add(Area::Sizes, size_faults());
    std::ranges::move(open_faults(), std::back_inserter(faults));
    std::ranges::move(loop_faults(), std::back_inserter(faults));
    return faults;
  }();
  return all;
}

std::vector<const PlantedFault*> planted_faults_named(std::string_view names) {
  std::vector<const PlantedFault*> faults;
  std::istringstream list{std::string(names)};
  for (std::string name; getline(list, name, ',');) {
    const auto found = std::ranges::find(planted_faults(), name, &PlantedFault::name);
    if (found == planted_faults().end()) {
      throw InputError(fmt::format(
          "`{}` is not a planted fault. `tilesmith fuzz --list-plants` names them{}", name,
          on_a_hint_line(did_you_mean(name, planted_faults(), &PlantedFault::name))));
    }
    if (std::ranges::count(faults, &*found) == 0) faults.push_back(&*found);
  }
  return faults;
}

Json::object_t to_json(const PlantedFault& fault) {
  constexpr std::array areas = {"arithmetic",   "primitives", "lowering",  "GPU code",
                                "graph passes", "import",     "long sums", "forms",
                                "real sizes",   "open sizes"};
  constexpr std::array doors = {"false rule",     "waived check",   "corrupted pass",
                                "corrupted pass", "corrupted pass", "misreading",
                                "misprint"};
  constexpr std::array places = {"broadly", "at a boundary", "where steps meet"};
  return {{"name", fault.name},
          {"area", areas[static_cast<size_t>(fault.area)]},
          {"door", doors[fault.door.index()]},
          {"fires", places[static_cast<size_t>(fault.fires)]},
          {"target", fault.target()},
          {"blame", blame_for(fault)},
          {"shown_by", fault.shown_by}};
}

}  // namespace tilesmith::fuzz
