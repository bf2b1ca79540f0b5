// Tensor intrinsics. Each is defined by a workload in intrinsics.cpp, and by nothing else:
// `tensorize` matches that definition, lowering and the oracles expand it, and the tests run it.
#pragma once

#include "ir/kernel.h"

namespace tilesmith {

struct Intrinsic {
  Intrinsic(std::string its_name, std::string_view text);

  std::string name;
  /// An input for each operand, and then one sum: what the intrinsic adds to its results. The last
  /// axis of those fills the lanes. It has an arena of its own, to which nothing may be added.
  Workload workload;
  std::vector<Axis> loops;  ///< The sum's axes, and then its reduction axes.

  const Definition& sum() const { return *workload.tensors.back().definition; }
  /// Which operand a load of the definition reads.
  size_t operand_of(Expr load) const {
    return workload.find(load.tensor().str()) - workload.tensors.data();
  }
};

std::span<const Intrinsic> intrinsics();
/// There is one of this name.
const Intrinsic& intrinsic_named(std::string_view name);

/// The term of the definition, with the instruction's operands in the places of its loads.
Expr term_of(const Instruction& instruction);
/// The plain loops that the instruction stands for.
Statement nest_of(const Instruction& instruction);

}  // namespace tilesmith
