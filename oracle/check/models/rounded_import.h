// Checking a model as `--precision` makes it.
#pragma once

#include "graph/precision.h"
#include "oracle/check/models/check_model.h"

namespace tilesmith::oracle {

/// The rounded model takes the place of the imported one, for the reference too. Outputs that were
/// stored for that one no longer apply.
inline Importer importing_in(Precision precision, Importer import) {
  return
      [precision, import = std::move(import)](const OnnxModel& onnx, const ImportOptions& options) {
        Model model = import(onnx, options);
        model.workload = with_precision(std::move(model.workload), precision);
        return model;
      };
}

}  // namespace tilesmith::oracle
