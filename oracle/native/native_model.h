// A model under default schedules on this machine's CPU, for the oracles that need a second run.
#pragma once

#include "graph/executable.h"

namespace tilesmith::oracle {

class NativeModel {
 public:
  /// Its gathers clamp their indices. What would be checked is among the outputs instead, by the
  /// name of its tensor after a NUL. Those in branches and loops are still checked.
  explicit NativeModel(Model model, const PassNames& skipped = {});

  /// The arrays are the caller's own. Throws InputError.
  Arrays run(const Arrays& inputs);

  static std::string output_for(const IndexCheck& check) { return '\0' + check.farthest.str(); }

 private:
  ThreadPool pool_;
  std::optional<Executable> executable_;
};

/// All the graph passes but those without which a model takes far longer to compile or to run.
PassNames optional_passes();

Arrays cloned(Arrays arrays);

}  // namespace tilesmith::oracle
