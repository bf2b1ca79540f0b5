// The reference's outputs for one set of inputs, and the comparison with them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "oracle/check/clarity.h"
#include "oracle/interpret/execution.h"
#include "oracle/semantics/reference.h"

namespace tilesmith::oracle {

/// Whether the element at `offset` is one that a correct program may give.
bool allows(const Expected& expected, const Array& actual, int64_t offset);
/// `2.5`, or `between 2.49 and 2.51`.
std::string to_string(const Expected& expected, Type type);

class Answers {
 public:
  struct Element {
    int64_t offset;
    Expected expected;
  };
  struct Output {
    const Tensor* tensor;
    std::vector<Element> elements;

    /// Of each.
    std::vector<Clarity> clarity() const;
  };

  /// Computes every output element; or, if the workload has more than `iteration_limit`
  /// iterations, samples of each output for about that much work.
  Answers(const Workload& workload, const Arrays& inputs, int64_t iteration_limit = INT64_MAX,
          std::span<const int64_t> tile_sizes = {}, const Latitude& latitude = {});

  /// Where it samples: each element of an execution is then set beside these outputs, which some
  /// right program gave, and the reference judges those that are furthest from them.
  void also_compare_with(Arrays outputs) { plain_ = std::move(outputs); }

  bool sampled() const { return sampled_; }
  Tally tally() const;
  const std::vector<Output>& outputs() const { return outputs_; }
  /// An element of an output, where none is sampled.
  const Expected& at(TensorName output, int64_t offset) const;

  /// The execution's own fault, or else the first element of it that is wrong.
  std::optional<Fault> judge(const Execution& execution);
  static std::optional<Fault> compare(const Output& output, const Array& actual);

 private:
  void sample(Output& output, std::span<const int64_t> offsets, int64_t work);

  Reference reference_;
  int64_t iteration_limit_;
  bool sampled_;
  std::vector<Output> outputs_;
  Arrays plain_;
};

}  // namespace tilesmith::oracle
