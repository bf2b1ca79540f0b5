// Whether two programs agree on every element, for all inputs. fingerprints.h has the method.
#pragma once

#include "ir/case.h"
#include "ir/kernel.h"
#include "oracle/check/verdict.h"

namespace tilesmith::oracle {

struct Equivalence {
  /// From the best to the worst.
  enum class Verdict : uint8_t { Equivalent, OverReals, Unknown, Different };

  Verdict verdict = Verdict::Equivalent;
  /// The form that changes rounding, the element and its two values, or why there is no telling.
  std::string message = {};
  Finding::Kind kind = Finding::Kind::WrongValue;  ///< Of a difference.
  bool is_followed = true;  ///< False if it is unknown because no fingerprints were had.
  /// If they are different, a case on which `check` fails.
  std::optional<Case> evidence = {};

  bool holds() const { return verdict <= Verdict::OverReals; }
};

std::string_view to_string(Equivalence::Verdict verdict);

/// One that nobody can know beforehand, so that no program can be made to fit the keys.
uint64_t fresh_seed();

struct EquivalenceOptions {
  uint64_t seed = 0;  ///< Of the keys.
  int threads = 1;
  double seconds_for_a_witness = 20;
  int64_t most_steps = INT64_MAX;  ///< Of one run of a kernel.
  int64_t most_words = INT64_MAX;  ///< Of a kernel's memory.
  SizeValues sizes = {};           ///< A verdict holds for one value of each open size.
};

/// `kernel` is what the compiler made of the case, as it stands after any pass.
Equivalence verify_kernel(const Case& tile, const Kernel& kernel,
                          const EquivalenceOptions& options);

/// Throws InputError unless the two have the same inputs, outputs, and consts without values.
Equivalence verify_same(const Workload& open, const Workload& open_other,
                        const EquivalenceOptions& options);

/// Likewise, but it tries only what `best` says, with the lets as they are, and seeks no witness.
/// It is for two forms that the compiler made.
Equivalence verify_form(const Workload& open, const Workload& open_form, Equivalence::Verdict best,
                        const EquivalenceOptions& options);

}  // namespace tilesmith::oracle
