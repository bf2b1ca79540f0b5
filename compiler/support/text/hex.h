// Bytes as hexadecimal text, two digits each.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace tilesmith {

std::string in_hex(std::span<const std::byte> bytes);

/// Fills `bytes` from the start of `digits`, and moves on past them. False if there are too few
/// digits, or if one is none.
bool read_hex(std::string_view& digits, std::span<std::byte> bytes);

}  // namespace tilesmith
