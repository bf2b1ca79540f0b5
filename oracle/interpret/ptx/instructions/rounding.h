// The modifiers of instructions on floats.
#pragma once

#include <algorithm>
#include <cfenv>

#include "oracle/interpret/ptx/decoder.h"

namespace tilesmith::oracle::ptx {

inline size_t take_direction(Decoder& decoder) {
  return decoder.take_any({"rn", "rz", "rm", "rp"}).value_or(0);
}

/// `instruction`, run while this CPU rounds in that direction.
inline Instruction rounding(size_t direction, Instruction instruction) {
  if (direction == 0) return instruction;
  const int mode = std::array{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD}[direction];
  return {[=](Warp& warp, Mask lanes) {
    std::fesetround(mode);
    instruction.action(warp, lanes);
    std::fesetround(FE_TONEAREST);
  }};
}

/// Whether `.ftz` flushes them to zero.
class Subnormals {
 public:
  explicit Subnormals(Decoder& decoder) : flushes_(decoder.take("ftz")) {}

  uint64_t bits(Scalar type, uint64_t word) const {
    return flushes_ ? without_subnormal(type, word) : word;
  }
  double value(Scalar type, uint64_t word) const { return float_value(type, bits(type, word)); }

 private:
  bool flushes_;
};

/// Within [0, 1]. A NaN becomes 0.
inline long double saturated(long double value) {
  return value > 0 ? std::min(value, 1.0L) : 0;
}

}  // namespace tilesmith::oracle::ptx
