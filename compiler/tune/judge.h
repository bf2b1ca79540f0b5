// The tuner's check of correctness. Its caller provides it, since the compiler links no oracle.
#pragma once

#include <functional>
#include <memory>

#include "ir/kernel.h"
#include "ir/program.h"
#include "runtime/remote/protocol.h"
#include "tune/failure.h"
#include "tune/platform.h"

namespace tilesmith::tune {

/// For one workload.
class Judge {
 public:
  virtual ~Judge() = default;

  /// Of the inputs and the consts, by name. They never change.
  virtual const Arrays& values() const = 0;

  /// For each output, the elements that tell most about this schedule.
  virtual std::vector<Shape> offsets(const Program& program) const = 0;

  /// What is wrong with the elements that a worker gave for `asked`, if anything.
  virtual std::optional<std::string> fault(std::span<const Shape> asked,
                                           std::span<const remote::Elements> elements) const = 0;

  /// Why a kernel that has won may not be stored, if it is not found to compute the workload for
  /// all inputs.
  virtual std::optional<Failure> objection(const Kernel& kernel, const Program& program,
                                           const Platform& platform) const = 0;

  /// Where a rewritten workload does not compute what its original does, under any schedule.
  virtual const std::optional<std::string>& straying() const = 0;
};

/// `original` is given if `workload` is a rewriting of it, under the same names.
using JudgeFactory = std::function<std::shared_ptr<Judge>(const Workload& workload,
                                                          const std::optional<Workload>& original)>;

}  // namespace tilesmith::tune
