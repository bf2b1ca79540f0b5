// Recognizing the convolutions that have a Winograd form.
#pragma once

#include "graph/product.h"

namespace tilesmith {

/// An axis of the result, and a tap of 3, 5 or 7, whose sum is a dimension of the data.
struct Slide {
  Axis position;
  Axis tap;
  size_t dimension;

  /// Of the data, for a tile of so many results.
  int64_t points(int64_t tile) const { return tile + tap.extent - 1; }
};

struct Convolution {
  Product product;
  std::vector<Slide> slides;  ///< One or two. Any other tap counts among the channels.
  std::vector<Axis> channels;
  Axis filter;
  std::vector<Axis> positions;  ///< The other axes of the result, in order. The first may be open.

  /// Null if the position does not slide.
  const Slide* slide_at(const Axis& position) const;
  /// Whether the form with tiles of this side is accurate enough, and its tensors are within the
  /// limits at the largest batch. Two transforms multiply their errors, and so may have fewer
  /// points.
  bool allows(int64_t tile) const;
};

/// If `tensor` is one with a stride of 1 along some axis, in f32 or f64. One whose operands a
/// reduction makes is left out, since its guard would have to compute that too.
std::optional<Convolution> convolution_in(const Workload& workload, const Tensor& tensor);

}  // namespace tilesmith
