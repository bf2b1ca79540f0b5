// The encodings of the user's text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace tilesmith {

inline constexpr size_t max_text_bytes = size_t{64} << 20U;

/// As UTF-8 with Unix line ends and no byte-order mark, from that or from UTF-16 or UTF-32. Bytes
/// of other encodings stay as they are, since comments may hold any. Throws InputError.
std::string plain_text(std::string bytes);

struct Character {
  char32_t code;
  std::string_view bytes;
};

/// The one that `text` starts with, if that is UTF-8.
std::optional<Character> first_character(std::string_view text);

/// For messages: a name from a file, with its control characters escaped.
std::string printable(std::string_view name);

}  // namespace tilesmith
