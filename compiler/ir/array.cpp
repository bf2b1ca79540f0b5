#include "ir/array.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "support/error.h"
#include "support/machine/huge_pages.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

static_assert(std::endian::native == std::endian::little);

std::shared_ptr<std::byte> allocate(Type type, const Shape& shape) {
  const size_t bytes = byte_count(type, shape);
  size_t space = bytes + cache_line;
  // calloc leaves large blocks untouched until they are used.
  const std::shared_ptr<void> block(std::calloc(space, 1), std::free);
  if (!block) {
    throw MissingDependency(fmt::format("not enough memory for {}, which takes {} bytes",
                                        to_string(type, shape), bytes));
  }
  void* start = block.get();
  prefer_huge_pages(start, space);
  return {block, static_cast<std::byte*>(std::align(cache_line, bytes, start, space))};
}

template <class T>
T read(const std::byte* data, int64_t offset) {
  T value;
  std::memcpy(&value, data + (offset * sizeof(T)), sizeof(T));
  return value;
}

template <class T>
void write(std::byte* data, int64_t offset, T value) {
  std::memcpy(data + (offset * sizeof(T)), &value, sizeof(T));
}

}  // namespace

int64_t element_count(std::span<const int64_t> shape) {
  // Extents of 0 are passed over, so that the strides of an empty tensor are limited too.
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) throw InputError(fmt::format("the extent {} is negative", extent));
    if (extent > max_elements / count) {
      throw InputError(fmt::format("[{}] has more than 2^48 elements", fmt::join(shape, ", ")));
    }
    count *= std::max<int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string to_string(Type type, std::span<const int64_t> shape) {
  return fmt::format("{}[{}]", to_string(type), fmt::join(shape, ", "));
}

Array::Array(Type type, Shape shape)
    : type_(type),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(allocate(type, shape_)) {}

Array::Array(Type type, Shape shape, std::shared_ptr<std::byte> data)
    : type_(type), shape_(std::move(shape)), size_(element_count(shape_)), data_(std::move(data)) {}

int64_t Array::int_at(int64_t offset) const {
  switch (type_) {
    case Type::Bool:
    case Type::U8: return read<uint8_t>(data_.get(), offset);
    case Type::I8: return read<int8_t>(data_.get(), offset);
    case Type::U16: return read<uint16_t>(data_.get(), offset);
    case Type::I16: return read<int16_t>(data_.get(), offset);
    case Type::U32: return read<uint32_t>(data_.get(), offset);
    case Type::I32: return read<int32_t>(data_.get(), offset);
    default: return read<int64_t>(data_.get(), offset);
  }
}

void Array::set_int(int64_t offset, int64_t value) {
  if (type_ == Type::Bool) value = value != 0 ? 1 : 0;
  std::memcpy(data_.get() + (offset * size_of(type_)), &value, size_of(type_));
}

double Array::float_at(int64_t offset) const {
  switch (type_) {
    case Type::F16: return static_cast<float>(read<_Float16>(data_.get(), offset));
    case Type::BF16:
      return std::bit_cast<float>(uint32_t{read<uint16_t>(data_.get(), offset)} << 16U);
    case Type::F32: return read<float>(data_.get(), offset);
    default: return read<double>(data_.get(), offset);
  }
}

void Array::set_float(int64_t offset, double value) {
  const auto single = static_cast<float>(round_to(type_, value));
  switch (type_) {
    case Type::F16: return write(data_.get(), offset, static_cast<_Float16>(single));
    case Type::BF16:
      return write(data_.get(), offset,
                   static_cast<uint16_t>(std::bit_cast<uint32_t>(single) >> 16U));
    case Type::F32: return write(data_.get(), offset, single);
    default: return write(data_.get(), offset, value);
  }
}

Array Array::clone() const {
  Array copy(type_, shape_);
  std::ranges::copy(bytes(), copy.data_.get());
  return copy;
}

Array Array::reshaped(Shape shape) const {
  invariant(element_count(shape) == size_, "a reshape changes the number of elements");
  return {type_, std::move(shape), data_};
}

}  // namespace tilesmith
