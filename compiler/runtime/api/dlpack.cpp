#include "runtime/api/dlpack.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "support/error.h"

namespace tilesmith {
namespace {

/// `kDLBool`, which came with DLPack 0.8.
constexpr uint8_t bool_code = 6;

std::string describe(DLDataType type, std::span<const int64_t> shape) {
  if (const auto known = from_dlpack(type)) return to_string(*known, shape);
  return fmt::format("of the DLPack type code {}, with {} bits and {} lanes", type.code, type.bits,
                     type.lanes);
}

/// A stride along an extent of 1 is never used, and libraries differ in what they put there.
bool is_dense(std::span<const int64_t> shape, const int64_t* strides) {
  int64_t dense = 1;
  for (size_t axis = shape.size(); strides != nullptr && axis-- > 0; dense *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != dense) return false;
  }
  return true;
}

void* checked_address(const DLTensor& tensor, const Plan::Port& port, std::string_view role) {
  const auto error = [&](const std::string& cause) {
    return InputError(fmt::format("the {} {:?} {}", role, port.name, cause));
  };
  // As a number: a later DLPack has devices that this enumeration lacks.
  if (const auto device = std::bit_cast<std::array<int32_t, 2>>(tensor.device)[0];
      device != kDLCPU && device != kDLCUDAHost) {
    throw error(fmt::format("must be in host memory, but has the DLPack device type {}", device));
  }
  if (std::cmp_not_equal(tensor.ndim, port.shape.size())) {
    throw error(fmt::format("must be {}, but has {} dimensions", to_string(port.type, port.shape),
                            tensor.ndim));
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) throw error("has no shape");
  const std::span<const int64_t> shape(tensor.shape, port.shape.size());
  if (from_dlpack(tensor.dtype) != port.type || !std::ranges::equal(shape, port.shape)) {
    throw error(fmt::format("must be {}, but is {}", to_string(port.type, port.shape),
                            describe(tensor.dtype, shape)));
  }

  if (port.bytes() == 0) return nullptr;
  if (!is_dense(shape, tensor.strides)) {
    throw error(fmt::format("must be dense and row-major, but has the strides [{}] for {}",
                            fmt::join(std::span(tensor.strides, shape.size()), ", "),
                            to_string(port.type, shape)));
  }
  if (tensor.data == nullptr) throw error("has no data");
  void* address = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  if (reinterpret_cast<uintptr_t>(address) % size_of(port.type) != 0) {
    throw error(
        fmt::format("must be aligned to {} bytes, but is at {}", size_of(port.type), address));
  }
  return address;
}

void accept_all(const DLTensor* tensors, size_t count, std::span<const Plan::Port> ports,
                std::string_view role, std::span<void*> addresses) {
  if (count != ports.size()) {
    throw InputError(
        fmt::format("the number of {}s must be {}, but is {}", role, ports.size(), count));
  }
  if (count > 0 && tensors == nullptr)
    throw InputError(fmt::format("the list of {}s is NULL", role));
  for (size_t i = 0; i < count; ++i) addresses[i] = checked_address(tensors[i], ports[i], role);
}

}  // namespace

DLDataType to_dlpack(Type type) {
  const uint8_t code = type == Type::Bool   ? bool_code
                       : type == Type::BF16 ? kDLBfloat
                       : is_float(type)     ? kDLFloat
                       : is_signed(type)    ? kDLInt
                                            : kDLUInt;
  return {.code = code, .bits = static_cast<uint8_t>(8 * size_of(type)), .lanes = 1};
}

std::optional<Type> from_dlpack(DLDataType type) {
  for (const Type known : data_types) {
    const auto [code, bits, lanes] = to_dlpack(known);
    if (type.code == code && type.bits == bits && type.lanes == lanes) return known;
  }
  return std::nullopt;
}

DLTensor to_dlpack(const Array& array) {
  return {.data = array.bytes().data(),
          .device = {.device_type = kDLCPU},
          .ndim = static_cast<int>(array.shape().size()),
          .dtype = to_dlpack(array.type()),
          .shape = const_cast<int64_t*>(array.shape().data())};
}

CallerTensors::CallerTensors(const Plan& plan)
    : plan_(&plan), inputs_(plan.inputs.size()), outputs_(plan.outputs.size()) {}

void CallerTensors::accept(const DLTensor* inputs, size_t input_count, const DLTensor* outputs,
                           size_t output_count) {
  accept_all(inputs, input_count, plan_->inputs, "input", inputs_);
  accept_all(outputs, output_count, plan_->outputs, "output", outputs_);
  require_apart();
}

void CallerTensors::require_apart() const {
  for (size_t output = 0; output < outputs_.size(); ++output) {
    const Plan::Port& port = plan_->outputs[output];
    const auto start = reinterpret_cast<uintptr_t>(outputs_[output]);
    const uintptr_t end = start + port.bytes();
    const auto compare_with = [&](std::span<void* const> addresses,
                                  std::span<const Plan::Port> ports, std::string_view role) {
      for (size_t i = 0; i < addresses.size(); ++i) {
        const auto other = reinterpret_cast<uintptr_t>(addresses[i]);
        if (other >= end || other + ports[i].bytes() <= start) continue;
        throw InputError(
            fmt::format("the output {:?} overlaps the {} {:?}", port.name, role, ports[i].name));
      }
    };
    compare_with(inputs(), plan_->inputs, "input");
    compare_with(outputs().first(output), plan_->outputs, "output");
  }
}

}  // namespace tilesmith
