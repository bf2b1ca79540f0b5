// From fingerprints that differ to an element, and to inputs on which its values do.
#pragma once

#include "oracle/equivalence/equivalence.h"
#include "oracle/equivalence/witness.h"
#include "oracle/semantics/enclosure.h"

namespace tilesmith::oracle {

/// An element whose fingerprints differ.
struct Suspect {
  const Tensor* output;
  int64_t offset;

  std::string name() const;
};

/// A few of the elements whose words differ, with the first and the last.
std::vector<Suspect> suspects_in(const Workload& workload, const Arrays& a, const Arrays& b);

Equivalence unexplained(const Suspect& suspect);
/// `unknown`, if `decide` throws CannotFollow.
Equivalence or_unknown(const std::function<Equivalence()>& decide);

/// An element, as the workload and the other program have it.
struct Difference {
  Witness witness;
  Suspect element;
  Expected ours;
  Expected theirs;
};

/// Gives the other program's results for the suspects.
using Rival = std::function<std::vector<Expected>(const Arrays& inputs)>;

/// What the reference gives for them. They may be of another workload with the same outputs. Throws
/// CannotFollow if that is too much work.
std::vector<Expected> reference_results(const Workload& workload, const Arrays& inputs,
                                        std::span<const Suspect> suspects);

/// The inputs that it tries have the constants of `workload`, and of `other` if that is given.
std::optional<Difference> find_difference(const Workload& workload, const Workload* other,
                                          std::span<const Suspect> suspects, const Rival& rival,
                                          double seconds);

}  // namespace tilesmith::oracle
