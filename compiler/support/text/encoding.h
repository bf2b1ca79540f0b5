// The encodings of the user's text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace tilesmith {

inline constexpr size_t max_text_bytes = size_t{64} << 20U;

/// As UTF-8 with Unix line ends, from UTF-8 or from what a byte-order mark names. What is no
/// character there becomes U+FFFD, which a comment may hold. Throws InputError.
std::string plain_text(std::string_view bytes);

struct Character {
  char32_t code;
  std::string_view bytes;
};

/// The one that `text` starts with, if that is UTF-8.
std::optional<Character> first_character(std::string_view text);

/// For messages: a name from a file, with its control characters escaped.
std::string printable(std::string_view name);

}  // namespace tilesmith
