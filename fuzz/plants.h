// Planted faults: known bugs that measure whether the harness would find one. Each enters through
// an option that the compiler has anyway, so the compiler holds no branch for any of them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "arith/options.h"
#include "ir/kernel.h"
#include "onnx/import.h"
#include "schedule/schema.h"

namespace tilesmith {
struct GraphPass;
}

namespace tilesmith::fuzz {

/// The doors. A default Plant opens none.
struct Plant {
  std::string name;
  /// The shipped rules and false ones: for ScheduleOptions::arith and LowerOptions::arith.
  ArithOptions arith;
  /// For ScheduleOptions::waived_checks.
  CheckNames waived_checks;
  /// For LowerOptions::after_pass and GraphOptions::after_pass. They may be empty.
  std::function<void(std::string_view pass, Kernel& kernel)> after_pass;
  std::function<void(const GraphPass& pass, Workload& model)> after_graph_pass;
  std::function<void(Workload& guard)> after_guard;       ///< Of a Winograd form. Likewise.
  std::function<void(std::string& text)> after_printing;  ///< Of code for a GPU. Likewise.
  /// In the place of `import_model`.
  std::function<Model(const OnnxModel&, const ImportOptions&)> import = import_model;

  const RuleSet& rules() const;
};

/// From names in plants/catalog.h, with commas between them. Throws InputError.
Plant find_plant(std::string_view names);

}  // namespace tilesmith::fuzz
