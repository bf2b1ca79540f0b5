#pragma once

#include <chrono>

namespace tilesmith {

inline double in_seconds(std::chrono::duration<double> time) {
  return time.count();
}

}  // namespace tilesmith
