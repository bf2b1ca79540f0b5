// Where the floats of a target, a schedule or another compiler have other limits than the
// language's.
#pragma once

#include "ir/workload.h"
#include "oracle/semantics/enclosure.h"

namespace tilesmith::oracle {

/// Errors in ULPs, where they exceed those of the operator table.
struct Latitude {
  double divide = 0;  ///< Of f32, like the next.
  double sqrt = 0;
  double tanh = 0;
  double erf = 0;
  bool flushes = false;  ///< Whether a subnormal f32 may count as zero.
  /// For another compiler, which states no errors: it may approximate functions, multiply by a
  /// reciprocal, fuse any product, keep 16-bit floats wider than they are or sum them in 16 bits,
  /// and lose the sign of a zero.
  bool is_foreign = false;
  /// For a schedule that Tilesmith picked, which has less freedom than the user's.
  bool adds_in_blocks = false;
  bool operator==(const Latitude&) const = default;
};

/// As the OpenCL specification has it, for a device with or without these two abilities.
Latitude opencl_latitude(bool rounds_division, bool keeps_subnormals);

/// The type in which a `sum` or a `prod` of `type` is kept until it ends.
Type accumulator_of(const Latitude& latitude, Type type);
/// The most additions that a term of the sum may pass through. INT64_MAX where any order will do.
int64_t depth_of(const Latitude& latitude, const Definition& sum);

/// All that the target may make of an operation whose results are otherwise `x`.
Enclosure loosened(const Latitude& latitude, Op op, Type type, Enclosure x);
/// Likewise for a sum, each of whose partial results may have been flushed.
Enclosure loosened_sum(const Latitude& latitude, Type type, int64_t terms, Enclosure x);

}  // namespace tilesmith::oracle
