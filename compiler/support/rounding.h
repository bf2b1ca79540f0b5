// Sizes in whole tiles, lines or pages.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace tilesmith {

/// Tensors and workspaces start at one.
inline constexpr int64_t cache_line = 64;

/// For a `size` that is not negative, and a positive `unit`.
template <std::integral T>
constexpr T ceil_div(T size, std::type_identity_t<T> unit) {
  return (size + unit - 1) / unit;
}

template <std::integral T>
constexpr T round_up(T size, std::type_identity_t<T> unit) {
  return ceil_div(size, unit) * unit;
}

}  // namespace tilesmith
