// Plain values as bytes, for another process of the same build or for a library that carries its
// own reader. It is no stored format.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "support/error.h"

namespace tilesmith {

/// Has `channel(bytes, count)` write each part of `value` out, or fill it in: one description
/// serves both directions. A struct goes member by member, unless a function `members` in its
/// namespace ties fewer.
template <class Channel, class T>
void transfer(const Channel& channel, T& value) {
  if constexpr (requires { members(value); }) {
    std::apply([&](auto&... tied) { (transfer(channel, tied), ...); }, members(value));
  } else if constexpr (std::is_aggregate_v<T>) {
    auto& [... member] = value;
    (transfer(channel, member), ...);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(channel, present);
    if (present) transfer(channel, value ? *value : value.emplace());
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    channel(&value, sizeof value);
  } else {
    size_t size = value.size();
    transfer(channel, size);
    value.resize(size);
    if constexpr (std::is_arithmetic_v<typename T::value_type>) {
      if (size > 0) channel(value.data(), size * sizeof value[0]);
    } else {
      for (auto& element : value) transfer(channel, element);
    }
  }
}

template <class T>
std::string serialize(T value) {
  std::string bytes;
  transfer([&](void* from, size_t count) { bytes.append(static_cast<char*>(from), count); }, value);
  return bytes;
}

template <class T>
T deserialize(std::string_view bytes) {
  T value;
  transfer(
      [&](void* to, size_t count) {
        invariant(count <= bytes.size(), "serialized bytes are cut short");
        std::memcpy(to, bytes.data(), count);
        bytes.remove_prefix(count);
      },
      value);
  return value;
}

}  // namespace tilesmith
