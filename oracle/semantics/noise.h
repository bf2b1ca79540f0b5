// How far rounding alone moves a model's outputs.
//
// The reference's ranges hold the worst case, which after a few layers is anything at all. So where
// a model's outputs differ from another runtime's, the usual case is measured instead. The model is
// run several times with small random errors wherever two right programs may differ: in sums, in
// functions, and in the rounding of 16-bit floats. An element's noise is the most that it moves.
// It is each element's own, so a large one excuses no other.
#pragma once

#include "oracle/native/native_model.h"

namespace tilesmith::oracle {

struct Noise {
  Arrays
      moves;  ///< For each output, in f64. They are infinite where a run differs in being finite.
  /// Whether some run gave other shapes, or ended with an error. It has no part in `moves`.
  bool changes_shapes = false;

  /// Infinite throughout, if the output had another shape.
  Array of(const std::string& output, const Shape& shape) const;
};

class NoiseMeter {
 public:
  /// A Winograd form has several times the error of the product that it stands for.
  NoiseMeter(const Model& imported, bool allows_winograd);

  Noise measure(Arrays inputs);

 private:
  NativeModel model_;
};

}  // namespace tilesmith::oracle
