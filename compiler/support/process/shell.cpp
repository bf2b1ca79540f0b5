#include "support/process/shell.h"

#include <algorithm>

#include "support/text/ascii.h"

namespace tilesmith {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_word_character(c) || std::string_view("-./=,:").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace tilesmith
