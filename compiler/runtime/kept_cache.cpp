#include "runtime/kept_cache.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/raw_array.h"

namespace tilesmith {
namespace {

int64_t inputs_within(const Array& memory, std::span<void* const> inputs) {
  const std::span<const std::byte> bytes = memory.bytes();
  return std::ranges::count_if(inputs, [&](const void* input) {
    return std::less_equal<const void*>()(bytes.data(), input) &&
           std::less<const void*>()(input, bytes.data() + bytes.size());
  });
}

}  // namespace

bool KeptCache::holds(const void* address, std::span<const int64_t> shape) const {
  if (address != memory_.bytes().data() || shape.size() != shape_.size()) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis == place_.axis ? shape[axis] > shape_[axis] : shape[axis] != shape_[axis])
      return false;
  }
  return true;
}

void KeptCache::begin(std::span<void* const> inputs, const Shape& past) {
  std::erase_if(retired_, [&](const Array& old) { return inputs_within(old, inputs) == 0; });
  const bool resumes = holds(inputs[place_.input], past);
  kept_bytes_ = resumes ? byte_count(type_, past) : 0;
  past_ = past;
  has_moved_ = false;
  must_move_ = inputs_within(memory_, inputs) > (resumes ? 1 : 0);
}

const Array& KeptCache::grow_to(const Shape& shape) {
  if (const int64_t bytes = byte_count(type_, shape); must_move_ || memory_.size() < bytes) {
    // By doubling, each step is moved once on average.
    const Array larger = unfilled_bytes(2 * bytes);
    std::ranges::copy(memory_.bytes().first(kept_bytes_), larger.bytes().begin());
    retired_.push_back(std::exchange(memory_, larger));
    has_moved_ = true;
  }
  shape_ = shape;
  strides_.resize(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (axis != place_.axis) strides_[axis] = std::exchange(stride, stride * shape[axis]);
  }
  strides_[place_.axis] = stride;
  return memory_;
}

void KeptCache::undo() {
  if (kept_bytes_ == 0) return;
  if (std::exchange(has_moved_, false)) std::swap(memory_, retired_.back());
  shape_ = past_;
}

}  // namespace tilesmith
