#include "ir/program.h"

#include <algorithm>

#include <charconv>
#include "support/error.h"

namespace tilesmith {
namespace {

auto& buffer_named(auto& buffers, TensorName name) {
  const auto found = std::ranges::find(buffers, name, &Buffer::name);
  if (found == buffers.end()) internal_error("the program has no buffer " + name.str());
  return *found;
}

}  // namespace

std::optional<int64_t> integer_hint(const Annotations& annotations, std::string_view key) {
  const auto hint = annotations.find(key);
  if (hint == annotations.end()) return std::nullopt;
  const std::string& text = hint->second;
  int64_t value = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
  return read.ec == std::errc() ? std::optional(value) : std::nullopt;
}

std::string_view to_string(LoopKind kind) {
  constexpr std::array names = {"serial",      "unrolled",    "parallel",   "vector",
                                "blockIdx.x",  "blockIdx.y",  "blockIdx.z", "threadIdx.x",
                                "threadIdx.y", "threadIdx.z", "vthread.x",  "vthread.y",
                                "vthread.z"};
  return names[static_cast<size_t>(kind)];
}

std::string_view to_string(Scope scope) {
  constexpr std::array names = {"global", "shared", "local"};
  return names[static_cast<size_t>(scope)];
}

const Buffer& Program::buffer(TensorName name) const {
  return buffer_named(buffers, name);
}
Buffer& Program::buffer(TensorName name) {
  return buffer_named(buffers, name);
}

}  // namespace tilesmith
