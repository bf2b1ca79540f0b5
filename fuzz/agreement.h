// What `verify` and the loop interpreter each make of one kernel.
#pragma once

#include "fuzz/target.h"
#include "oracle/equivalence/equivalence.h"
#include "oracle/interpret/execution.h"

namespace tilesmith::fuzz {

struct Agreement {
  oracle::Equivalence verified;
  /// On the inputs that `verify` saved, or else on the basic styles and the case's own.
  std::optional<oracle::Fault> interpreted;

  bool is_wrong_in_value() const {
    return interpreted && interpreted->kind == Finding::Kind::WrongValue;
  }
  /// Whether `verify` accepts a kernel whose values are wrong, or rejects one that is right.
  bool is_mistake() const {
    return verified.holds() ? is_wrong_in_value() : verified.evidence && !interpreted;
  }
};

/// Under the context's planted faults. Nothing if the case has no kernel.
std::optional<Agreement> agreement_on(const Case& open, Context& context);

}  // namespace tilesmith::fuzz
