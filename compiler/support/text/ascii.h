// Classes of characters that, unlike those of <cctype>, are the same in every locale.
#pragma once

namespace tilesmith {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_capital(char c) {
  return c >= 'A' && c <= 'Z';
}
constexpr bool is_letter(char c) {
  return is_capital(c) || (c >= 'a' && c <= 'z');
}
/// What a name in C may hold.
constexpr bool is_word_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_';
}

constexpr char to_lower(char c) {
  return is_capital(c) ? static_cast<char>(c - 'A' + 'a') : c;
}
constexpr char to_capital(char c) {
  return is_letter(c) ? static_cast<char>(to_lower(c) - 'a' + 'A') : c;
}

}  // namespace tilesmith
