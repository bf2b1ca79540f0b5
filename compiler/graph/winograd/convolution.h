// Recognizing the convolutions that have a Winograd form.
#pragma once

#include "graph/product.h"

namespace tilesmith {

/// An axis of the result, and a tap of 3, whose sum is a dimension of the data.
struct Slide {
  Axis position;
  Axis tap;
  size_t dimension;
};

struct Convolution {
  Product product;
  std::vector<Slide> slides;  ///< Two.
  Axis channel;
  Axis filter;
  std::vector<Axis> batch;
};

/// If `tensor` is one of 3x3 and stride 1, in f32 or f64. One whose operands a reduction makes is
/// left out, since its guard would have to compute that too.
std::optional<Convolution> convolution_in(const Workload& workload, const Tensor& tensor);

}  // namespace tilesmith
