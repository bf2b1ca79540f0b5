#include "runtime/remote/suspects.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace tilesmith::remote {
namespace {

constexpr size_t most_of_a_kind = 32;

std::vector<int64_t> poisoned_in(const Array& output) {
  const std::span<const std::byte> bytes = output.bytes();
  const size_t width = size_of(output.type());
  const std::vector<std::byte> pattern(width, poison);
  std::vector<int64_t> offsets;
  for (size_t from = 0; from < bytes.size() && offsets.size() < most_of_a_kind;) {
    const void* found = std::memchr(&bytes[from], static_cast<int>(poison), bytes.size() - from);
    if (found == nullptr) break;
    const size_t offset = (static_cast<const std::byte*>(found) - bytes.data()) / width;
    if (std::ranges::equal(bytes.subspan(offset * width, width), pattern))
      offsets.push_back(static_cast<int64_t>(offset));
    from = (offset + 1) * width;
  }
  return offsets;
}

double distance(const Array& a, const Array& b, int64_t offset) {
  if (!is_float(a.type())) return a.int_at(offset) == b.int_at(offset) ? 0 : 1;
  const double x = a.float_at(offset);
  const double y = b.float_at(offset);
  if (x == y || (std::isnan(x) && std::isnan(y))) return 0;
  return std::isnan(x - y) ? INFINITY : std::abs(x - y);
}

}  // namespace

std::vector<int64_t> suspects_in(const Array& output, const std::optional<Array>& baseline) {
  std::vector<int64_t> offsets = poisoned_in(output);
  if (!baseline || baseline->type() != output.type() || baseline->size() != output.size() ||
      output.size() == 0 ||
      std::memcmp(output.bytes().data(), baseline->bytes().data(), output.bytes().size()) == 0) {
    return offsets;
  }
  std::set<std::pair<double, int64_t>> furthest;
  for (int64_t offset = 0; offset < output.size(); ++offset) {
    const double apart = distance(output, *baseline, offset);
    if (apart <= (furthest.size() < most_of_a_kind ? 0 : furthest.begin()->first)) continue;
    furthest.emplace(apart, offset);
    if (furthest.size() > most_of_a_kind) furthest.erase(furthest.begin());
  }
  for (auto next = furthest.rbegin(); next != furthest.rend(); ++next)
    offsets.push_back(next->second);
  return offsets;
}

}  // namespace tilesmith::remote
