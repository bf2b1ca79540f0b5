// What a target's floats may do beyond the language's own limits.
#pragma once

#include "oracle/enclosure.h"

namespace tilesmith::oracle {

/// Errors in ULPs, where they exceed those of the operator table.
struct Latitude {
  double divide = 0;  ///< Of f32, like the next.
  double sqrt = 0;
  double tanh = 0;
  double erf = 0;
  bool flushes = false;  ///< Whether a subnormal f32 may count as zero.
  /// For another compiler, which states no errors: it may approximate functions, multiply by a
  /// reciprocal, keep 16-bit floats wider than they are, and lose the sign of a zero.
  bool is_foreign = false;
  bool operator==(const Latitude&) const = default;
};

/// As the OpenCL specification has it, for a device with or without these two abilities.
Latitude opencl_latitude(bool rounds_division, bool keeps_subnormals);

/// All that the target may make of an operation whose results are otherwise `x`.
Enclosure loosened(const Latitude& latitude, Op op, Type type, Enclosure x);
/// Likewise for a sum, each of whose partial results may have been flushed.
Enclosure loosened_sum(const Latitude& latitude, Type type, int64_t terms, Enclosure x);

}  // namespace tilesmith::oracle
