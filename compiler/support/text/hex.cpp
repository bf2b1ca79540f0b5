#include "support/text/hex.h"

#include <boost/algorithm/hex.hpp>

namespace tilesmith {

std::string in_hex(std::span<const std::byte> bytes) {
  const std::string_view chars(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  std::string digits;
  boost::algorithm::hex_lower(chars, std::back_inserter(digits));
  return digits;
}

bool read_hex(std::string_view& digits, std::span<std::byte> bytes) try {
  if (digits.size() < 2 * bytes.size()) return false;
  boost::algorithm::unhex(digits.substr(0, 2 * bytes.size()),
                          reinterpret_cast<char*>(bytes.data()));
  digits.remove_prefix(2 * bytes.size());
  return true;
} catch (const boost::algorithm::hex_decode_error&) {
  return false;
}

}  // namespace tilesmith
