// Constant folding. It compiles and runs each definition, so it gives what running would.
#pragma once

#include <memory>

#include "ir/workload.h"

namespace tilesmith {

/// Keeps the code that it compiles: a model repeats the same few computations on shapes.
class Folder {
 public:
  Folder();
  ~Folder();

  /// Makes the let at `place`, whose operands are all consts, a const.
  void fold(Workload& workload, size_t place);
  /// The values of a definition over those tensors of `workload` that depend on no input.
  Array value_of(Definition definition, const Workload& workload);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilesmith
