// DLPack's tensors, in Tilesmith's terms.
#pragma once

#include <dlpack/dlpack.h>

#include <optional>
#include <span>
#include <vector>

#include "runtime/plan.h"

namespace tilesmith {

DLDataType to_dlpack(Type type);
std::optional<Type> from_dlpack(DLDataType type);
/// It points into `array`.
DLTensor to_dlpack(const Array& array);

/// Checks a caller's tensors against a plan's ports. It allocates only when it is made.
class CallerTensors {
 public:
  explicit CallerTensors(const Plan& plan);

  /// Throws InputError, which names the port and the cause, unless a PlanRunner can take these.
  void accept(const DLTensor* inputs, size_t input_count, const DLTensor* outputs,
              size_t output_count);

  /// The addresses of those accepted last.
  std::span<void* const> inputs() const { return inputs_; }
  std::span<void* const> outputs() const { return outputs_; }

 private:
  void require_apart() const;

  const Plan* plan_;
  std::vector<void*> inputs_;
  std::vector<void*> outputs_;
};

}  // namespace tilesmith
