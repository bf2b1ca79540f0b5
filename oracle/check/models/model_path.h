// The way that a model takes on one set of inputs, as the reference finds it.
//
// The reference knows neither open sizes nor jumps. So a model is written out for it as a workload
// of fixed shapes, with a copy of a block for each time that it runs. Wherever data decides a size
// or a jump, the reference is asked for that value, on the tensors so far. No plan has a part in
// it.
#pragma once

#include <cstdint>
#include <string>

#include "graph/model.h"
#include "oracle/semantics/latitude.h"

namespace tilesmith::oracle {

struct ModelPath {
  enum class End : uint8_t {
    Reached,
    Refused,    ///< A size is out of range, or fails a requirement.
    Undecided,  ///< Rounding could change a size or a jump.
    TooLong,
  };

  End end = End::Reached;
  std::string reason = {};  ///< Of any other end.
  /// As far as it went, with no sizes and no exits. It has outputs only if the end was reached.
  Model model = {};
  Arrays values = {};  ///< Of its inputs and consts.
  int64_t iterations = 0;
  bool has_stack_of_no_rows = false;  ///< ONNX does not say what shape that has.
};

/// `inputs` go by the names of their ports. Throws InputError if their shapes do not fit.
ModelPath path_of(const Model& model, const Arrays& inputs, int64_t most_iterations = INT64_MAX,
                  const Latitude& latitude = {});

/// What the reference needs: the consts and the inputs, by the workload's names for them.
Arrays given_values(const Model& model, const Arrays& inputs);

}  // namespace tilesmith::oracle
