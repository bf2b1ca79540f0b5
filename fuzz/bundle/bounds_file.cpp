#include "fuzz/bundle/bounds_file.h"

#include <algorithm>

namespace tilesmith::fuzz {
namespace {

using oracle::Answers;
using oracle::Enclosure;
using oracle::Integer;

constexpr unsigned has_offset = 1;
constexpr unsigned has_greatest = 2;
/// For a float NaN, and for an integer any value.
constexpr unsigned allows_more = 4;
constexpr unsigned ends_output = 128;

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::string write_bounds(std::span<const Answers::Output> outputs) {
  std::string bytes;
  for (const auto& [tensor, elements] : outputs) {
    Array least(tensor->type, {});
    Array greatest(tensor->type, {});
    int64_t next = 0;
    for (const auto& [offset, expected] : elements) {
      unsigned flags = offset != next ? has_offset : 0;
      next = offset + 1;
      if (const auto* whole = std::get_if<Integer>(&expected)) {
        least.set_int(0, whole->value);
        flags |= whole->decided ? 0 : allows_more;
      } else {
        const auto& range = std::get<Enclosure>(expected);
        least.set_float(0, range.low);
        greatest.set_float(0, range.high);
        flags |= (range.nan ? allows_more : 0) |
                 (std::ranges::equal(least.bytes(), greatest.bytes()) ? 0 : has_greatest);
      }
      bytes += static_cast<char>(flags);
      if ((flags & has_offset) != 0) bytes += as_text(std::as_bytes(std::span(&offset, 1)));
      bytes += as_text(least.bytes());
      if ((flags & has_greatest) != 0) bytes += as_text(greatest.bytes());
    }
    bytes += static_cast<char>(ends_output);
  }
  return bytes;
}

std::vector<Answers::Output> read_bounds(const Workload& workload, std::string_view bytes) {
  const auto take = [&](Type type) {
    Array value(type, {});
    if (bytes.size() < value.bytes().size()) throw InputError("the file is cut short");
    bytes.remove_prefix(
        bytes.copy(reinterpret_cast<char*>(value.bytes().data()), value.bytes().size()));
    return value;
  };
  std::vector<Answers::Output> outputs;
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role != Role::Output) continue;
    std::vector<Answers::Element>& elements = outputs.emplace_back(&tensor).elements;
    for (int64_t offset = 0;; ++offset) {
      const auto flags = static_cast<unsigned>(take(Type::U8).int_at(0));
      if (flags == ends_output) break;
      if ((flags & has_offset) != 0) offset = take(Type::I64).int_at(0);
      if (offset < 0 || offset >= element_count(tensor.shape))
        throw InputError("it has an element that " + tensor.name.str() + " lacks");
      const Array least = take(tensor.type);
      const bool more = (flags & allows_more) != 0;
      if (is_float(tensor.type)) {
        const Array greatest = (flags & has_greatest) != 0 ? take(tensor.type) : least;
        elements.push_back(
            {offset,
             Enclosure{.low = least.float_at(0), .high = greatest.float_at(0), .nan = more}});
      } else {
        elements.push_back({offset, Integer{.value = least.int_at(0), .decided = !more}});
      }
    }
  }
  return outputs;
}

}  // namespace tilesmith::fuzz
