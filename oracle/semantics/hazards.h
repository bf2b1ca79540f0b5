// What the language gives a meaning, and other compilers may leave undefined.
#pragma once

#include <array>
#include <set>
#include <string_view>

#include "oracle/semantics/enclosure.h"

namespace tilesmith::oracle {

enum class Hazard : uint8_t {
  DivisionByZero,  ///< Of integers.
  Overflow,        ///< An integer wraps, or a cast saturates.
  Nan,
  Infinity,  ///< One is computed, and not just passed on.
};

inline constexpr std::array<std::string_view, 4> hazard_names = {"division by zero", "overflow",
                                                                 "nan", "infinity"};

/// Collects those that some operations meet.
struct Hazards {
  std::set<Hazard> met;

  void of_integers(Op op, Type type, Integer a, Integer b);
  void of_cast(Type from, Type to, Integer x);
  void of_cast(Type to, const Enclosure& x);
  void of_result(Op op, const Enclosure& x);
};

}  // namespace tilesmith::oracle
