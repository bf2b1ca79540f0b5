// DLPack's tensors, in Tilesmith's terms.
#pragma once

#include <dlpack/dlpack.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/plan_runner.h"

namespace tilesmith {

DLDataType to_dlpack(Type type);
std::optional<Type> from_dlpack(DLDataType type);
/// It points into `array`.
DLTensor to_dlpack(const Array& array);
/// It points into a tensor that is dense, and is a copy of any other.
Array from_dlpack(const DLTensor& tensor, Type type);

/// Checks a caller's tensors against a plan's ports. Unless those are open, it allocates only when
/// it is made. Members throw InputError, which names the port and the cause, unless a PlanRunner
/// can take the tensors.
class CallerTensors {
 public:
  /// The runner outlives this.
  explicit CallerTensors(PlanRunner& runner);

  enum class Memory : uint8_t { Host, Cuda };

  /// These return the addresses. The inputs come first, and give the sizes and the kind of memory.
  std::span<void* const> accept_inputs(const DLTensor* tensors, size_t count,
                                       Memory memory = Memory::Host);
  std::span<void* const> accept_outputs(const DLTensor* tensors, size_t count);
  /// For outputs that are yet to be filled in.
  void require_room(const DLTensor* outputs, size_t count) const;
  /// Fills them in after a run. Their shapes stay as they are until this is called again.
  void lend(std::span<const Array> kept, DLTensor* outputs);

 private:
  struct Layout {
    Shape shape;
    Shape strides;
  };

  struct Accepted {
    std::string_view role;
    std::span<const Plan::Port> ports;
    std::vector<void*> addresses = std::vector<void*>(ports.size());
    std::vector<int64_t> bytes = std::vector<int64_t>(ports.size());
  };

  void accept(Accepted& list, const DLTensor* tensors) const;
  void require_apart() const;

  PlanSizes* sizes_;
  std::span<const KeptCache> caches_;
  Memory memory_ = Memory::Host;
  Accepted inputs_;
  Accepted outputs_;
  std::vector<ShapeView> shapes_;
  std::vector<Layout> lent_;
};

}  // namespace tilesmith
