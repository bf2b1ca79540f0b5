// What a program takes to check. Legal steps can make each part of it astronomical.
#pragma once

#include "ir/program.h"

namespace tilesmith::fuzz {

struct Cost {
  double iterations = 0;
  double code = 0;     ///< Operations, with unrolled and vector loops written out.
  double storage = 0;  ///< Elements, holes included.

  bool exceeds(const Cost& limit) const {
    return iterations > limit.iterations || code > limit.code || storage > limit.storage;
  }
};

Cost cost_of(const Program& program);

}  // namespace tilesmith::fuzz
