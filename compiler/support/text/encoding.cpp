#include "support/text/encoding.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "support/error.h"

namespace tilesmith {
namespace {

using namespace std::string_view_literals;

/// By its byte-order mark. Without one, by the zeros of the ASCII character that text starts with.
const char* wide_encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (bytes.starts_with("\0\0\0"sv)) return "UTF-32BE";
  if (bytes.size() >= 4 && bytes.substr(1, 3) == "\0\0\0"sv) return "UTF-32LE";
  if (bytes.size() < 2 || (bytes[0] == '\0') == (bytes[1] == '\0')) return nullptr;
  return bytes[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
}

std::string to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (std::bit_cast<intptr_t>(converter) == -1)
    throw MissingDependency(
        fmt::format("the C library cannot read {}. Save the text as UTF-8", encoding));
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread == 0) return text;
  throw InputError(fmt::format("the text starts as {}, but is damaged on line {}", encoding,
                               std::ranges::count(text, '\n') + 1));
}

}  // namespace

std::string plain_text(std::string bytes) {
  const char* encoding = wide_encoding_of(bytes);
  std::string text = encoding != nullptr ? to_utf8(std::move(bytes), encoding) : std::move(bytes);
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  size_t length = 0;
  for (size_t i = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0; i < text.size();
       ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[length++] = text[i];
  }
  text.resize(length);
  return text;
}

std::optional<Character> first_character(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto ones = static_cast<size_t>(std::countl_one(lead));
  if (ones == 1 || ones > std::min<size_t>(4, text.size())) return std::nullopt;
  Character character = {lead & (0x7FU >> ones), text.substr(0, std::max<size_t>(ones, 1))};
  for (const unsigned char byte : character.bytes.substr(1)) {
    if (std::countl_one(byte) != 1) return std::nullopt;
    character.code = (character.code << 6U) | (byte & 0x3FU);
  }
  return character;
}

std::string printable(std::string_view name) {
  const std::string quoted = fmt::format("{:?}", name);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace tilesmith
