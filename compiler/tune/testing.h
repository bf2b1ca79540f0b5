// For the tuner's tests.
#pragma once

#include <gtest/gtest.h>

#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "tune/forms.h"

namespace tilesmith::tune {

inline Workload matmul(int size, const std::string& result = "C") {
  const std::string n = std::to_string(size);
  return parse_case("input A: f32[" + n + ", " + n + "]\nconst B: f32[" + n + ", " + n +
                    "]\noutput " + result + "[i<" + n + ", j<" + n + "]: f32 = sum(k<" + n +
                    "; A[i, k] * B[k, j])")
      .workload;
}

/// The same on every machine.
inline Platform avx2() {
  return {.cpu = cpu_named("x86-64-v3")};
}

}  // namespace tilesmith::tune
