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
constexpr int widest_gpu_access = 16;

std::string describe(DLDataType type, std::span<const int64_t> shape) {
  if (const auto known = from_dlpack(type)) return to_string(*known, shape);
  return fmt::format("of the DLPack type code {}, with {} bits and {} lanes", type.code, type.bits,
                     type.lanes);
}

/// Whether a tensor has the strides `wanted`, or without those is dense. A stride along an extent
/// of 1 is never used, and libraries differ in what they put there.
bool has_strides(ShapeView shape, const int64_t* strides, const int64_t* wanted = nullptr) {
  int64_t dense = 1;
  for (size_t axis = shape.size(); axis-- > 0; dense *= shape[axis]) {
    const auto along = [&](const int64_t* list) { return list == nullptr ? dense : list[axis]; };
    if (shape[axis] != 1 && along(strides) != along(wanted)) return false;
  }
  return true;
}

/// Returns the end of the copy.
std::byte* copy_densely(const std::byte* from, ShapeView shape, const int64_t* strides,
                        int64_t unit, std::byte* to) {
  if (has_strides(shape, strides)) return std::copy_n(from, element_count(shape) * unit, to);
  for (int64_t i = 0; i < shape[0]; ++i)
    to = copy_densely(from + (i * strides[0] * unit), shape.subspan(1), strides + 1, unit, to);
  return to;
}

InputError wrong_tensor(const Plan::Port& port, std::string_view role, const std::string& cause) {
  return InputError(fmt::format("the {} {:?} {}", role, port.name, cause));
}

void require_memory(const DLTensor& tensor, const Plan::Port& port, std::string_view role,
                    CallerTensors::Memory memory) {
  // As numbers: a later DLPack has devices that this enumeration lacks.
  const auto [type, number] = std::bit_cast<std::array<int32_t, 2>>(tensor.device);
  const bool is_host = memory == CallerTensors::Memory::Host;
  if (is_host ? type != kDLCPU && type != kDLCUDAHost : type != kDLCUDA) {
    throw wrong_tensor(port, role,
                       fmt::format("must be in {} memory, but has the DLPack device type {}",
                                   is_host ? "host" : "CUDA", type));
  }
  if (!is_host && number != 0)
    throw wrong_tensor(port, role, fmt::format("must be on device 0, but is on {}", number));
}

ShapeView checked_shape(const DLTensor& tensor, const Plan::Port& port, std::string_view role) {
  const auto error = [&](const std::string& cause) { return wrong_tensor(port, role, cause); };
  if (std::cmp_not_equal(tensor.ndim, port.shape.size())) {
    throw error(
        fmt::format("must be {}, but has {} dimensions", declaration_of(port), tensor.ndim));
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) throw error("has no shape");
  return {tensor.shape, port.shape.size()};
}

void* checked_address(const DLTensor& tensor, const Plan::Port& port, ShapeView wanted,
                      std::string_view role, const KeptCache* cache, int alignment) {
  const auto error = [&](const std::string& cause) { return wrong_tensor(port, role, cause); };
  const ShapeView shape = checked_shape(tensor, port, role);
  if (from_dlpack(tensor.dtype) != port.type || !std::ranges::equal(shape, wanted)) {
    throw error(fmt::format("must be {}, but is {}", to_string(port.type, wanted),
                            describe(tensor.dtype, shape)));
  }
  if (element_count(shape) == 0) return nullptr;
  if (tensor.data == nullptr) throw error("has no data");
  void* address = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  if (cache != nullptr && cache->holds(address, shape)) {
    if (has_strides(shape, tensor.strides, cache->strides().data())) return address;
    throw error("is the cache that the last run gave, but without its strides");
  }
  if (!has_strides(shape, tensor.strides)) {
    throw error(fmt::format("must be dense and row-major, but has the strides [{}] for {}",
                            fmt::join(std::span(tensor.strides, shape.size()), ", "),
                            to_string(port.type, shape)));
  }
  if (reinterpret_cast<uintptr_t>(address) % alignment != 0) {
    throw error(fmt::format("must be aligned to {} bytes, but is at {}", alignment, address));
  }
  return address;
}

void require_count(const DLTensor* tensors, size_t count, std::span<const Plan::Port> ports,
                   std::string_view role) {
  if (count != ports.size()) {
    throw InputError(
        fmt::format("the number of {}s must be {}, but is {}", role, ports.size(), count));
  }
  if (count > 0 && tensors == nullptr)
    throw InputError(fmt::format("the list of {}s is NULL", role));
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

Array from_dlpack(const DLTensor& tensor, Type type) {
  const Shape shape(tensor.shape, tensor.shape + tensor.ndim);
  auto* data = static_cast<std::byte*>(tensor.data);
  if (has_strides(shape, tensor.strides)) return {type, shape, {std::shared_ptr<void>(), data}};
  Array dense(type, shape);
  copy_densely(data, shape, tensor.strides, size_of(type), dense.bytes().data());
  return dense;
}

CallerTensors::CallerTensors(PlanRunner& runner)
    : sizes_(&runner.sizes()),
      caches_(runner.caches()),
      inputs_{"input", runner.plan().inputs},
      outputs_{"output", runner.plan().outputs},
      shapes_(inputs_.ports.size()),
      lent_(outputs_.ports.size()) {}

void CallerTensors::accept(Accepted& list, const DLTensor* tensors) const {
  for (size_t i = 0; i < list.ports.size(); ++i) {
    const Plan::Port& port = list.ports[i];
    const Shape open = port.open_shape.empty() ? Shape() : sizes_->shape_of(port);
    const ShapeView shape = open.empty() ? port.shape : open;
    const auto cache = std::ranges::find_if(
        caches_, [&](const KeptCache& own) { return &list == &inputs_ && own.place().input == i; });
    require_memory(tensors[i], port, list.role, memory_);
    list.addresses[i] = checked_address(
        tensors[i], port, shape, list.role, cache == caches_.end() ? nullptr : &*cache,
        memory_ == Memory::Host ? size_of(port.type) : widest_gpu_access);
    list.bytes[i] = byte_count(port.type, shape);
  }
}

std::span<void* const> CallerTensors::accept_inputs(const DLTensor* tensors, size_t count,
                                                    Memory memory) {
  memory_ = memory;
  require_count(tensors, count, inputs_.ports, inputs_.role);
  for (size_t i = 0; i < count; ++i)
    shapes_[i] = checked_shape(tensors[i], inputs_.ports[i], inputs_.role);
  sizes_->take_inputs(shapes_);
  accept(inputs_, tensors);
  return inputs_.addresses;
}

void CallerTensors::require_room(const DLTensor* outputs, size_t count) const {
  require_count(outputs, count, outputs_.ports, outputs_.role);
}

std::span<void* const> CallerTensors::accept_outputs(const DLTensor* tensors, size_t count) {
  require_room(tensors, count);
  for (const Plan::Port& port : outputs_.ports) {
    if (!sizes_->follows_from_inputs(port))
      throw wrong_tensor(port, outputs_.role,
                         "has a shape that depends on data: call run_and_keep");
  }
  accept(outputs_, tensors);
  require_apart();
  return outputs_.addresses;
}

void CallerTensors::lend(std::span<const Array> kept, DLTensor* outputs) {
  for (size_t i = 0; i < kept.size(); ++i) {
    const auto cache =
        std::ranges::find(caches_, i, [](const KeptCache& own) { return own.place().output; });
    const bool is_cache = cache != caches_.end();
    outputs[i] = is_cache ? to_dlpack(cache->output()) : to_dlpack(kept[i]);
    outputs[i].shape = (lent_[i].shape = is_cache ? cache->shape() : kept[i].shape()).data();
    if (is_cache) outputs[i].strides = (lent_[i].strides = cache->strides()).data();
  }
}

void CallerTensors::require_apart() const {
  for (size_t output = 0; output < outputs_.ports.size(); ++output) {
    const auto start = reinterpret_cast<uintptr_t>(outputs_.addresses[output]);
    const uintptr_t end = start + outputs_.bytes[output];
    const auto compare_with = [&](const Accepted& others, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        const auto other = reinterpret_cast<uintptr_t>(others.addresses[i]);
        if (other >= end || other + others.bytes[i] <= start) continue;
        throw wrong_tensor(outputs_.ports[output], outputs_.role,
                           fmt::format("overlaps the {} {:?}", others.role, others.ports[i].name));
      }
    };
    compare_with(inputs_, inputs_.ports.size());
    compare_with(outputs_, output);
  }
}

}  // namespace tilesmith
