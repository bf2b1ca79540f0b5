#include "support/text/hex.h"

#include <fmt/format.h>

#include <charconv>

namespace tilesmith {

std::string in_hex(std::span<const std::byte> bytes) {
  const std::span numbers(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return fmt::format("{:02x}", fmt::join(numbers, ""));
}

bool read_hex(std::string_view& digits, std::span<std::byte> bytes) {
  if (digits.size() < 2 * bytes.size()) return false;
  for (std::byte& byte : bytes) {
    const char* end = digits.data() + 2;
    if (std::from_chars(digits.begin(), end, reinterpret_cast<unsigned char&>(byte), 16).ptr != end)
      return false;
    digits.remove_prefix(2);
  }
  return true;
}

}  // namespace tilesmith
