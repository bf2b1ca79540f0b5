// The values of a plan's open sizes in one run.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/plan.h"

namespace tilesmith {

using ShapeView = std::span<const int64_t>;

/// Members throw InputError, which names the input or the size.
class PlanSizes {
 public:
  /// The plan outlives this.
  explicit PlanSizes(const Plan& plan);

  /// That each size follows from the inputs' shapes, or is set by a call or a jump.
  void require_sources() const;
  bool follows_from_inputs(size_t size) const { return is_given_[size]; }

  /// Finds the sizes from a shape for each input, which must then all fit.
  void take_inputs(std::span<const ShapeView> shapes);
  /// For a size that depends on data.
  void set(size_t size, int64_t value);
  void require(std::span<const Plan::Requirement> requirements) const;

  std::span<const int64_t> values() const { return values_; }
  Shape shape_of(const Plan::Port& port) const;
  /// Whether the port's shape is known before any call has run.
  bool follows_from_inputs(const Plan::Port& port) const;

 private:
  struct Dimension {
    size_t input;
    size_t axis;
  };
  /// The dimensions in which `size` is the only one that the sources before have not given.
  struct Source {
    size_t size;
    std::vector<Dimension> dimensions;
  };

  const Formula& length_of(Dimension dimension) const {
    return plan_->inputs[dimension.input].open_shape[dimension.axis];
  }
  std::vector<Dimension> dimensions_giving(size_t size) const;
  /// The least two values, if there are as many, at which the source's dimensions fit `shapes`.
  std::vector<int64_t> solutions(const Source& source, std::span<const ShapeView> shapes) const;
  void solve(const Source& source, std::span<const ShapeView> shapes);
  /// As in `batch = 2, length = 17`.
  std::string describe(std::span<const Formula> formulas) const;

  const Plan* plan_;
  std::vector<Source> sources_;
  std::vector<bool> is_given_;
  std::vector<int64_t> values_;
};

}  // namespace tilesmith
