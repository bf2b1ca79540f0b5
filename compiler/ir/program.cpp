#include "ir/program.h"

#include <charconv>

#include "support/error.h"

namespace tilesmith {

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

size_t Buffers::place_of(TensorName name) const {
  const auto found = places_.find(name);
  if (found == places_.end()) internal_error("the program has no buffer " + name.str());
  return found->second;
}

void Buffers::add(Buffer buffer) {
  places_.emplace(buffer.name, list_.size());
  list_.push_back(std::move(buffer));
}

void Buffers::remove(TensorName name) {
  auto next = list_.erase(list_.begin() + static_cast<ptrdiff_t>(place_of(name)));
  places_.erase(name);
  for (; next != list_.end(); ++next) --places_.at(next->name);
}

}  // namespace tilesmith
