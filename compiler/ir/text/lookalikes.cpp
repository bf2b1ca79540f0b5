#include "ir/text/lookalikes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "support/text/encoding.h"

namespace tilesmith {
namespace {

struct Lookalike {
  std::u32string_view characters;
  std::string_view name;
  std::string_view hint;
};

constexpr auto lookalikes = std::to_array<Lookalike>({
    {U"\u2018\u2019\u201A\u201C\u201D\u201E\u00AB\u00BB", "curly quote",
     "write a straight quote, `\"`"},
    {U"'`", "quote", "write `\"`"},
    {U"\u2212", "Unicode minus", "write `-`"},
    {U"\u2010\u2011\u2012\u2013\u2014\u2015", "dash", "write `-`"},
    {U"\u00D7\u00B7\u2217\u22C5", "multiplication sign", "write `*`"},
    {U"\u00F7\u2215", "division sign", "write `/`, or `//` for integers"},
    {U"\u2264", "symbol", "write `<=`"},
    {U"\u2265", "symbol", "write `>=`"},
    {U"\u2260", "symbol", "write `!=`"},
    {U"\u2192\u21D2", "arrow", "write `->`"},
    {U"\u221E", "symbol", "write `inf`"},
    {U"&\u2227", "symbol", "write `and`"},
    {U"!\u00AC", "symbol", "write `not`"},
    {U"\u2002\u2003\u2009\u202F\u3000", "Unicode space", "write a plain space"},
    {U"\u00AD\u200B\u200C\u200D\u200E\u200F\u2060\uFEFF", "invisible character", "delete it"},
    {U"\uFFFD", "bytes, read as", "the file is damaged here, or not in UTF-8. Save it as UTF-8"},
});

/// East Asian keyboards have a wide form of each ASCII character.
constexpr char32_t wide_offset = 0xFEE0;

bool is_printable_ascii(char32_t code) {
  return code > ' ' && code < 0x7F;
}

}  // namespace

InputError unexpected_character(std::string_view text, Position position) {
  constexpr std::string_view only_ascii = "only comments may hold more than ASCII";
  const std::optional<Character> character = first_character(text);
  if (!character || (character->code < 0xA0 && !is_printable_ascii(character->code))) {
    const auto byte = static_cast<unsigned char>(text[0]);
    return InputError(fmt::format("unexpected byte 0x{:02x}", byte), position,
                      std::string(byte > 0x7F ? only_ascii : ""));
  }
  const char32_t code = character->code;
  const auto* found = std::ranges::find_if(
      lookalikes, [&](const Lookalike& l) { return l.characters.contains(code); });
  const bool is_known = found != lookalikes.end();
  std::string message =
      fmt::format("unexpected {} `{}`", is_known ? found->name : "character", character->bytes);
  std::string hint(is_known ? found->hint : "");
  if (!is_printable_ascii(code)) {
    message += fmt::format(" (U+{:04X})", uint32_t{code});
    if (!is_known) hint = only_ascii;
  }
  if (is_printable_ascii(code - wide_offset))
    hint = fmt::format("write `{}`", static_cast<char>(code - wide_offset));
  return InputError(message, position, hint);
}

}  // namespace tilesmith
