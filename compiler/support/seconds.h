#pragma once

#include <chrono>

namespace tilesmith {

inline double in_seconds(std::chrono::duration<double> time) {
  return time.count();
}

template <class Work>
double milliseconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return 1000 * in_seconds(std::chrono::steady_clock::now() - start);
}

}  // namespace tilesmith
