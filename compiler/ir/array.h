// A tensor's values in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/type.h"

namespace tilesmith {

using Shape = std::vector<int64_t>;

/// The most elements in one tensor. It keeps every offset in bytes far inside 64 bits.
inline constexpr int64_t max_elements = int64_t{1} << 48;

/// Throws InputError for a negative extent, or beyond `max_elements`.
int64_t element_count(std::span<const int64_t> shape);
inline int64_t byte_count(Type type, std::span<const int64_t> shape) {
  return element_count(shape) * size_of(type);
}

/// As declared: `f32[2, 3]`.
std::string to_string(Type type, std::span<const int64_t> shape);

/// Dense and row-major. Copies share their memory; `clone` makes new memory.
class Array {
 public:
  /// Zeroed, and aligned to a cache line. Throws MissingDependency when memory runs out.
  Array(Type type, Shape shape);
  /// A view of memory that `data` keeps alive.
  Array(Type type, Shape shape, std::shared_ptr<std::byte> data);

  Type type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return size_; }
  std::span<std::byte> bytes() const {
    return {data_.get(), static_cast<size_t>(size_ * size_of(type_))};
  }

  /// For integers and bools, as type.h carries them.
  int64_t int_at(int64_t offset) const;
  void set_int(int64_t offset, int64_t value);
  /// For floats. Setting rounds to the type.
  double float_at(int64_t offset) const;
  void set_float(int64_t offset, double value);

  Array clone() const;
  /// The same memory under another shape of the same size.
  Array reshaped(Shape shape) const;

 private:
  Type type_;
  Shape shape_;
  int64_t size_;
  std::shared_ptr<std::byte> data_;
};

/// Values by the name of their tensor.
using Arrays = std::map<std::string, Array, std::less<>>;

}  // namespace tilesmith
