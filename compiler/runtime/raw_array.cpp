#include "runtime/raw_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "support/error.h"
#include "support/machine/huge_pages.h"
#include "support/rounding.h"

namespace tilesmith {

Array array_from_bytes(Type type, const Shape& shape, std::string_view bytes) {
  const int64_t needed = byte_count(type, shape);
  if (std::ssize(bytes) != needed) {
    throw InputError(fmt::format("{} takes {} bytes, but there are {}", to_string(type, shape),
                                 needed, bytes.size()));
  }
  Array array(type, shape);
  std::ranges::copy(std::as_bytes(std::span(bytes)), array.bytes().begin());
  if (type == Type::Bool) {
    for (int64_t offset = 0; offset < needed; ++offset) array.set_int(offset, bytes[offset] != 0);
  }
  return array;
}

Array unfilled_bytes(int64_t count) {
  void* block = nullptr;
  if (posix_memalign(&block, cache_line, count) != 0) {
    throw MissingDependency(fmt::format("not enough memory for {} bytes", count));
  }
  prefer_huge_pages(block, count);
  return {Type::U8, {count}, {static_cast<std::byte*>(block), std::free}};
}

}  // namespace tilesmith
