// Constant folding. It compiles and runs each definition, so it gives what running would.
#pragma once

#include "driver/compiled_kernel.h"

namespace tilesmith {

/// Keeps the code that it compiles: a model repeats the same few computations on shapes.
class Folder {
 public:
  /// Makes the let at `place`, whose operands are all consts, a const.
  void fold(Workload& workload, size_t place);
  /// The values of a definition over those tensors of `workload` that depend on no input.
  Array value_of(Definition definition, const Workload& workload);

 private:
  std::map<std::string, CompiledKernel> code_;
  ThreadPool pool_{1};
};

}  // namespace tilesmith
