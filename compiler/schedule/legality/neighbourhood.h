// The part of a program that a step can have made wrong. Checks look no further, so that their
// cost does not grow with the rest.
#pragma once

#include <set>

#include "schedule/edit.h"

namespace tilesmith {

struct Neighbourhood {
  /// The computed tensors that a changed nest writes or reads, and the rolling buffers.
  std::set<TensorName> tensors;
  /// In order: every stage that writes one of those, and every stage that reads one, unless neither
  /// its own nest nor that of a writer has changed.
  std::vector<Site> before;
  std::vector<Site> after;
};

Neighbourhood neighbourhood_of(const Edit& edit);

}  // namespace tilesmith
